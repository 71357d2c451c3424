"""A module that is there, but cannot be imported."""

import a_package_nobody_installed  # noqa: F401
