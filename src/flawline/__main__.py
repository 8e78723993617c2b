import sys

from flawline.cli import main

sys.exit(main())
