import atexit
import gc
import os

# Every entry point (the command, the web server, a worker) starts by importing this package.
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyserver.settings")

# Python searches for reference cycles whenever 700 objects have been made, and once more through every module when it
# exits. That takes a fifth of a short command's time, and finds next to nothing.
gc.set_threshold(20_000)
atexit.register(gc.freeze)
