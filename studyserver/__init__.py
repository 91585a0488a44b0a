import atexit
import gc
import os

# Every entry point (the command, the web server, a worker) starts by importing this package.
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyserver.settings")
# Torch keeps the code for the last 1,024 shapes of product. The engine's windows seldom repeat one, and what is kept
# stops freed memory from going back to the system.
for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(cache, "128")

# Python searches for reference cycles whenever 700 objects have been made, and once more through every module when it
# exits. That takes a fifth of a short command's time, and finds next to nothing.
gc.set_threshold(20_000)
atexit.register(gc.freeze)
