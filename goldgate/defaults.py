"""Each option's default value, for the functions that apply it and for the command's help."""

SIMULATORS = ("verilator", "icarus")
SIMULATOR = SIMULATORS[0]
MIN_SNR_DB = 10.0  # below it, a result is not faithful
GOAL_SNR_DB = 20.0  # the quantizer equalizes channels and widens layers to reach it
SEED = 0

SWEEP_FRACTIONS = range(4, 13)
SWEEP_BITS = 32

FORECAST_WINDOW = 12
FORECAST_HORIZON = 1
FORECAST_HIDDEN = 32

TRAIN_HIDDEN = 32
TRAIN_STEPS = 300  # the default number of epochs gives at least so many
TRAIN_BATCH = 128
TRAIN_RATE = 4.0
TRAIN_BOARDS = 2

MUTANTS = 100
MUTANT_SEED = 1
