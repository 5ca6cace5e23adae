import Curfew.Counterexamples
import Curfew.Witnesses.Pool
import Curfew.Witnesses.Progress
import Curfew.Witnesses.Shutdown

/-!
# What to read

To judge what is proved, read `Dialect`, `Scenario`, `State`, `Operations`, `Step`, `Run`,
`Vocabulary` and `Waits` in `Model`, in that order, and `Pool` by itself. Then read the statements in
`Theorems`. The lemmas need no reading.

An order of waiting is sufficient for a shutdown to end, and not necessary. It lets a hook set a stop
flag, join the worker that awaits it, and then take the worker's locks: see `server` in
`Witnesses/Progress.lean`.
-/
