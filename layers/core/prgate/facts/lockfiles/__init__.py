"""Where a change's lockfiles take their packages from, and which versions they change."""
