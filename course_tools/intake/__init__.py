"""From a download to hand-ins: its files, whose each is, and what each holds."""
