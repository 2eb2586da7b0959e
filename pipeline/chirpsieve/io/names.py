"""The names of the files and subdirectories of a run directory."""

CHECKPOINT_FILE = "checkpoint.h5"
PREVIOUS_CHECKPOINT_FILE = "checkpoint.previous.h5"
RESULT_FILE = "result.h5"
SUMMARY_FILE = "summary.json"
STATUS_FILE = "status.json"
LOG_FILE = "run.log"
REPORT_FILE = "report.html"

FIGURES_DIRECTORY = "figures"
CLEAN_DIRECTORY = "clean"
PSD_DIRECTORY = "psd"
PRODUCT_DIRECTORIES = (FIGURES_DIRECTORY, CLEAN_DIRECTORY, PSD_DIRECTORY)
