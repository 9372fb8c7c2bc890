"""`python -m goldgate` is the command."""

from .cli import main

raise SystemExit(main())
