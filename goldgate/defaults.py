"""Each option's default value, for the functions that apply it and for the command's help."""

SIMULATORS = ("verilator", "icarus")
SIMULATOR = SIMULATORS[0]
MIN_SNR_DB = 10.0  # below it, a result is not faithful
GOAL_SNR_DB = 20.0  # the quantizer equalizes channels and widens layers to reach it
SEED = 0
ROUTE_SEED = 1

SWEEP_FRACTIONS = range(4, 13)
SWEEP_BITS = 32

FORECAST_WINDOW = 12
FORECAST_HORIZON = 1
FORECAST_HIDDEN = 32

TRAIN_HIDDEN = 32
TRAIN_STEPS = 300  # the default number of epochs gives at least so many
TRAIN_BATCH = 128
TRAIN_TASKS = ("classification", "regression")
TRAIN_ACTIVATIONS = ("tanh", "relu")
TRAIN_ACTIVATION = "tanh"
TRAIN_LOSSES = ("cross-entropy", "squared-error")
TRAIN_MOMENTUM = 0.9
# For each kind of output, with no momentum. `choose_recipe` adapts them.
TRAIN_RATES = {"softmax": 1.0, "sigmoid": 1.0, "linear": 0.1, "sigmoid_squared_error": 4.0}
TRAIN_START_SHARE = 0.1  # of that rate, for fine-tuning
TRAIN_BOARDS = 2

MUTANTS = 100
MUTANT_SEED = 1
