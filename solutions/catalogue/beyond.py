from grader.catalogue import mistake, right
from solutions.catalogue.loops import late_mistakes

td_zero = [
    right("v[s] -= step(k) * (v[s] - target)", "v[s] = (1 - step(k)) * v[s] + step(k) * target"),
    mistake("stops early", "(transitions,", "(transitions[:1000],"),
    mistake("wrong in a long run", "step(k)", "step(min(k, 500))"),
    mistake("no discount", "gamma * ", ""),
    mistake("no bootstrapping", "r + gamma * v[s_next]", "r"),
    mistake("changes an argument", ".copy()", ""),
    mistake("k off by one", "start=1", "start=2"),
    mistake("no bootstrapping", "s_next is None", "not s_next"),
]

running_quantile = [
    *late_mistakes(),
    right("w - step(k) * (float(x <= w) - q)", "w + step(k) * (q if x > w else q - 1)"),
    mistake("wrong tail", "- q", "- (1 - q)"),
    mistake("wrong sign", "w - step", "w + step"),
    mistake("wrong update", "x <= w", "x < w"),
]

polyak_average = [
    right("return (np.cumsum(path, axis=0).T / np.arange(1, len(path) + 1)).T"),
    right("from mean import incremental_mean\nreturn list(incremental_mean(path))"),
    mistake("start counted as a sample", ".mean(axis=0)", ".sum(axis=0) / (k + 1)"),
    mistake("wrong in a long run", "path[:k]", "path[max(0, k - 1000) : k]"),
    mistake("wrong number of means", "len(path) + 1", "len(path)"),
]
