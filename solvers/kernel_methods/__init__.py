"""Ridge regression, logistic regression, the perceptron and PCA, on the kernel code of the SVMs."""
