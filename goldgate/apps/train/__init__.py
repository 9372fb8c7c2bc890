"""`goldgate train`: a perceptron trained in the fabric of linked boards."""
