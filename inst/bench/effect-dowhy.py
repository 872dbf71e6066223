"""DoWhy's gcm estimate of the effect of t on y in each sample. effect-dowhy.R calls it."""
import sys

import networkx
import pandas
from dowhy import gcm

gcm.config.disable_progress_bars()
gcm.config.set_default_n_jobs(1)
samples, edges = (pandas.read_csv(path) for path in sys.argv[1:3])
for seed, rows in samples.groupby("sample"):
    gcm.util.general.set_random_seed(int(seed))
    rows = rows.drop(columns="sample")
    is_binary = rows["t"].isin([0, 1]).all()
    # gcm classifies a column only if it is not numeric.
    rows = rows.astype({name: bool for name in rows if rows[name].isin([0, 1]).all()})
    model = gcm.StructuralCausalModel(networkx.DiGraph(list(zip(edges["from"], edges["to"]))))
    gcm.auto.assign_causal_mechanisms(model, rows)
    gcm.fit(model, rows)
    worlds = (lambda t: True, lambda t: False) if is_binary else (lambda t: t + 1, lambda t: t)
    high, low = (
        gcm.interventional_samples(model, {"t": world}, num_samples_to_draw=20000)["y"].astype(float)
        for world in worlds
    )
    print(high.mean() - low.mean(), flush=True)
