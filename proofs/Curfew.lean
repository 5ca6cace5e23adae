import Curfew.Counterexamples
import Curfew.Theorems
import Curfew.Witnesses
