import sys

from peon_tui.cli import main

sys.exit(main())
