import Curfew.Counterexamples
import Curfew.Witnesses.Pool
import Curfew.Witnesses.Progress
import Curfew.Witnesses.Shutdown
