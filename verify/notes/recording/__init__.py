"""The only writer of the scope: what the words of each sentence, and each verdict, leave for later steps."""
