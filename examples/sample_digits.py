"""Write mnist_500.npz: the first 500 MNIST test digits and their labels."""

import mnist
import numpy as np

if __name__ == "__main__":
    options = mnist.parser(__doc__).parse_args()
    digits = mnist.read_split(options.mnist, "t10k", limit=500)
    assert digits.labels is not None
    np.savez_compressed(
        options.out / "mnist_500.npz", x=digits.inputs["x"], y=digits.labels.astype(np.uint8)
    )
