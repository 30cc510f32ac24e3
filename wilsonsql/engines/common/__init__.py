"""What the engines share that have no function library, and so write each formula out in full."""
