import json

import numpy as np
import pytest
import torch

from explain.errors import ExplainError
from explain.readers.arrays import read_array

SPELLINGS = {
    "str": str,
    "repr": lambda array: repr(array.astype(np.float32)),
    "JSON": lambda array: json.dumps(array.tolist(), separators=(",", ":")),
    "list of NumPy's numbers": lambda array: str(list(array)),
    "tensor": lambda array: str(torch.tensor(array, requires_grad=True) * 1),
    "batch of one": lambda array: str(array[None]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("shape", [(40,), (5, 8)])
@pytest.mark.parametrize("scale", [0.25, 1e-9])
def test_an_array_reads_back_as_python_prints_it(spelling, shape, scale):
    array = (np.arange(40.0).reshape(shape) - 9) * scale
    np.testing.assert_allclose(read_array(SPELLINGS[spelling](array), "row 2"), array, rtol=1e-4)


@pytest.mark.parametrize("cell", ["0.5 -1 2", "0.5,-1,2", "0,5 -1 2", "0,5; -1; 2,0", "0,5, -1, 2", "c(0.5, -1, 2)"])
def test_people_separate_numbers_in_many_ways(cell):
    assert read_array(cell, "row 2").tolist() == [0.5, -1, 2]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [(str(np.ones(2000)), "cut short"), ("[[1 2] [3]]", "rows of one length"), ("[" * 10**5, "must be numbers")],
    ids=["long", "ragged", "deep"],
)
def test_what_is_not_an_array_is_refused_with_the_cause(cell, cause):
    with pytest.raises(ExplainError, match=f"^row 2: .*{cause}"):
        read_array(cell, "row 2")
