import sys

from dmmd_dash.cli import main

sys.exit(main())
