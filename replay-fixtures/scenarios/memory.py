"""Memory and capsules."""

from stage import Installation, Project


def memory(installation: Installation) -> Project:
    """A full, a failed and an incremental refresh, then instructions and a capsule."""
    project = Project.connect(installation, "shop", "true")
    project.commit({
        "money.py": "def to_cents(amount):\n    return round(amount * 100)\n",
        "cart.py": "from money import to_cents\n\nclass Cart:\n    def total(self):\n        return to_cents(1)\n",
        "logo.png": "\0",
    })
    project.request("POST", "/memory/refresh")
    project.commit({".gateignore": "[z-a]\n"})
    project.request("POST", "/memory/refresh", refused="VALIDATION_FAILED")
    project.git("rm", ".gateignore", "README.md")
    project.commit({"test_cart.py": "from cart import Cart\n"})
    project.request("POST", "/memory/refresh")
    project.request("PUT", "/instructions/AGENTS.md", userContent="Count in cents.")
    project.request("POST", "/memory/context", goal="Round the cart's total")
    return project
