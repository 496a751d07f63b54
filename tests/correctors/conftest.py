import pytest

SWAP = """
from repass import Proposal

class Swap:
    def __init__(self, *, old: str, new: str, gain: float = 1):
        self.old, self.new, self.gain = old, new, gain

    def propose(self, nbest):
        with open("asked.txt", "a") as file:
            file.writelines(f"{name}\\n" for name in nbest.ids)
        firsts = [nbest.texts[row] for row in nbest.offsets[:-1]]
        return [[Proposal(text.replace(self.old, self.new), self.gain)] for text in firsts]
"""


@pytest.fixture
def swap(write):
    """Names a corrector that replaces one string by another, and logs what it is asked."""
    write("swap.py", SWAP)
    return lambda old, new, gain=1: f"swap.py:Swap,old={old},new={new},gain={gain}"
