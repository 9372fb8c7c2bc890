"""The operators under their former module, until every import names its family."""

from .fixed_point import Rescale as Rescale
from .graph import Pair as Pair
from .ops.convolution import Conv as Conv
from .ops.elementwise import Add as Add
from .ops.elementwise import Lookup as Lookup
from .ops.elementwise import Multiply as Multiply
from .ops.movement import Concat as Concat
from .ops.movement import Pad as Pad
from .ops.movement import Reshape as Reshape
from .ops.movement import Slice as Slice
from .ops.movement import Transpose as Transpose
from .ops.movement import Upsample as Upsample
from .ops.pooling import AveragePool as AveragePool
from .ops.pooling import MaxPool as MaxPool
from .ops.pooling import Mean as Mean
from .ops.softmax import ArgMax as ArgMax
from .ops.softmax import LogSoftmax as LogSoftmax
from .ops.softmax import Softmax as Softmax
from .windows import Padding as Padding
from .windows import Window as Window

HostLayer = Softmax | LogSoftmax | ArgMax
