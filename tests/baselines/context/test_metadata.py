import numpy as np
import pandas as pd

from giuria_baselines.context.metadata import Metadata, kind_of


def test_metadata_finds_each_kind_of_column():
    posts = pd.DataFrame(
        {
            "likes": ["0", "10", ""],
            "joined": ["2020-01-01", "2020-01-11", "0"],
            "client": ["Twitter for iPhone", "twitter for iphone", ""],
        }
    )
    metadata = Metadata(list(posts)).fit(posts)
    assert list(metadata.get_feature_names_out()) == ["likes", "joined", "client=twitter for iphone"]
    expected = [[0, np.arcsinh(10), 1], [np.arcsinh(10), 0, 1], [np.nan] * 3]
    np.testing.assert_allclose(metadata.transform(posts), expected)
    assert kind_of([f"amo il mare numero {number}" for number in range(30)]) == "prose"
