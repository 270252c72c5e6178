"""Verdicts do not depend on the letters of a page that declares them, and idle prose proves nothing."""

from string import Template

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from verify.notes import check_text

seeded = settings(derandomize=True, deadline=None, database=None, phases=[Phase.explicit, Phase.generate])


class Lettered(Template):
    delimiter = "@"


SETTING = r"Let $@X \in \mathbb{R}^{n \times d}$, $@w \in \mathbb{R}^d$, $@y \in \mathbb{R}^n$ and $@c > 0$. "
LOSS = SETTING + r"Define $$@J(@w) = \|@X @w - @y\|^2 + @c \|@w\|^2$$ "
SOLVING = LOSS + "Setting the gradient to zero, "
DECLARED = {
    "a gradient": (LOSS + r"Then $$\nabla @J = 2 @X^T (@X @w - @y) + 2 @c @w$$", "proved"),
    "a lost factor": (LOSS + r"Then $$\nabla @J = 2 @X^T (@X @w - @y) + @c @w$$", "refuted"),
    "a normal equation": (SOLVING + r"$$(@X^T @X + @c I) @w = @X^T @y$$", "proved"),
    "a wrong normal equation": (SOLVING + r"$$(@X^T @X + @c I) @w = -@X^T @y$$", "refuted"),
    "a lost cross term": (SETTING + r"Then $$\|@X @w - @y\|^2 = @w^T @X^T @X @w + @y^T @y$$", "refuted"),
    "a bound": (SETTING + r"Then $$@w^T (@X^T @X + @c I) @w \ge 0$$", "proved"),
    "no symmetry": (
        r"Let $@X \in \mathbb{R}^{d \times d}$ and $@w \in \mathbb{R}^d$. Then $$\nabla_{@w} @w^T @X @w = 2 @X @w$$",
        "refuted",
    ),
}
USUAL = {"J": "J", "X": "X", "w": "w", "y": "y", "c": r"\lambda"}
letters = st.fixed_dictionaries(
    {
        "J": st.sampled_from(["F", "G", "R", "Q", "f", "h", "L", r"\ell", r"\Psi"]),
        "X": st.sampled_from(["A", "B", "K", "M", "H", "U", "Z", r"\Phi", r"\Sigma"]),
        "w": st.sampled_from(["a", "u", "v", "x", "q", r"\beta", r"\theta", r"\mu"]),
        "y": st.sampled_from(["b", "t", "z", "p", "r", r"\xi"]),
        "c": st.sampled_from(["c", "s", "C", r"\rho", r"\alpha", r"\kappa"]),
    }
)


def verdicts(page, names):
    return [step.verdict for step in check_text(Lettered(page).substitute(names)).steps]


@pytest.mark.parametrize("name", DECLARED)
def test_renaming_changes_no_verdict(name):
    page, last = DECLARED[name]
    usual = verdicts(page, USUAL)
    assert usual[-1] == last

    @settings(seeded, max_examples=4)
    @given(letters)
    def renamed(names):
        assert verdicts(page, names) == usual

    renamed()


# What is declared, a property that the page does not give, and a step that is false without it.
NEEDING = [
    (r"$A \in \mathbb{R}^{n \times n}$ and $x \in \mathbb{R}^n$", "$A$ is symmetric", r"\nabla_x x^TAx = 2Ax"),
    (r"$K \in \mathbb{R}^{n \times n}$ and $c \in \mathbb{R}^n$", "$K$ is positive definite", r"c^TKc \ge 0"),
    (r"$u, v \in \mathbb{R}^n$", "$u^Tv = 0$", r"\|u + v\|^2 = \|u\|^2 + \|v\|^2"),
    (r"$u, v \in \mathbb{R}^n$", "$u$ is a unit vector", r"\|u + v\|^2 = 1 + 2u^Tv + \|v\|^2"),
    (r"$a \in \mathbb{R}$", r"$a \ge 0$", r"\sqrt{a^2} = a"),
    (r"$w \in \mathbb{R}^d$ and $C \in \mathbb{R}$", "$C = 1$", r"\nabla_w C\|w\|^2 = 2w"),
]
NOT_GRANTING = [
    "We do not assume that {}.",
    "Nothing says that {}.",
    "It is tempting to assume that {}.",
    "Some authors assume that {}.",
    "One might hope that {}.",
    "Is it true that {}?",
    "Check whether {}.",
    "It is false that {}.",
    "In many applications {}.",
    "Usually, {}.",
    "Either {} or the method fails.",
    "The shortcut works only if {}.",
    "Unless {}, more care is needed.",
    "Next week we will see what happens when {}.",
    "The library raises an error unless {}.",
    "It would be convenient if {}.",
    "The textbook claims that {}, wrongly.",
    "If {}, the work is easy. Otherwise it takes longer.",
]
IDLE = [
    "This is standard.",
    "Each slack costs one unit.",
    "See the appendix.",
    "The data are stored by rows.",
    "# More",
]
LEADS = ["Then", "Hence", "We have", "In general,", "Expanding,", ""]


def page_of(declared, prose, lead, step):
    return f"Let {declared}. {prose} {lead}\n$${step}$$"


@pytest.mark.parametrize(("declared", "needed", "step"), NEEDING, ids=[needed for _, needed, _ in NEEDING])
def test_inserted_prose_proves_no_false_step(declared, needed, step):
    assert check_text(page_of(declared, f"Assume that {needed}.", "Then", step)).steps[-1].verdict == "proved"

    @settings(seeded, max_examples=15)
    @given(st.data())
    def inserted(data):
        sentences = [data.draw(st.sampled_from(NOT_GRANTING)).format(needed)]
        sentences += data.draw(st.lists(st.sampled_from(IDLE), max_size=2))
        breaks = st.sampled_from([" ", "\n\n"])
        prose = "".join(
            f"\n\n{sentence}\n\n" if sentence.startswith("#") else data.draw(breaks) + sentence
            for sentence in data.draw(st.permutations(sentences))
        )
        page = page_of(declared, prose, data.draw(st.sampled_from(LEADS)), step)
        assert check_text(page).steps[-1].verdict != "proved", page

    inserted()
