"""The researcher's pages. Each module registers its own."""

from surveys.schema import import_modules

import_modules(__name__)
