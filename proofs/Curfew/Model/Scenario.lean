import Curfew.Model.Dialect

/-!
# Scenarios

The programs that the theorems range over. Threads, routines, groups, flags, monitors and files
are numbers, and thread 0 is `main`. Nothing limits a scenario's size, and it need not be well
formed: an undeclared thread counts as finished and an undeclared routine as empty.
-/
namespace Curfew

inductive Signal | hup | int | term | quit | kill
  deriving DecidableEq

def Signal.number : Signal → Nat | .hup => 1 | .int => 2 | .quit => 3 | .kill => 9 | .term => 15

/-- What an uncaught-exception handler is set for. -/
inductive Scope | thread (t : Nat) | group (g : Nat) | default
  deriving DecidableEq

inductive Result
  | ok | bool (b : Bool) | inProgress | running | duplicate | denied | alreadyStarted
  | interrupted | taken | noThread | timeout | unsupported | initFailed
  deriving DecidableEq

/-- The operations of the scenario format. `sleep` is `mark`. -/
inductive Op
  | add (hook stage : Nat) | remove (hook : Nat) | limitStage (stage : Nat)
  | start (t : Nat) | spawn (t : Nat) | join (t : Nat) (timed : Bool)
  | interrupt (t : Nat) | alive (t : Nat)
  | exit (status : Int) | halt (status : Int) | signal (s : Signal) | throw | mark
  | stopIf (result : Result)
  | set (flag : Nat) | await (flag : Nat) (timed : Bool) | get (flag : Nat)
  | lock (monitor : Nat) (timed : Bool) | unlock (monitor : Nat)
  | slot (n routine : Nat) (late : Bool)
  | deleteOnExit (file : Nat) | exists (file : Nat) | create (file : Nat)
  | handler (scope : Scope) (routine : Nat)
  | finalizer (routine : Nat) | finalizersOnExit (on : Bool) | denyExit | denyHooks
  | requestExit (status : Int) | processExit (status : Int)
  | awaitShutdown | shuttingDown | starve
  deriving DecidableEq

/-- A virtual thread is a daemon with no group. -/
structure ThreadDecl where
  body : List Op := []
  daemon : Bool := false
  /-- The thread's group, then that group's parent, and so on. -/
  groups : List Nat := []

/-- A scenario, with the dialect in which it runs. -/
structure Scenario where
  dialect : Dialect := .curfew
  threads : List ThreadDecl
  routines : List (List Op) := []
  /-- The files that are not there at the start. -/
  absent : List Nat := []
  deadline : Option Int := none
  secondSignalHalts : Bool := false
  hookFailureStatus : Option Int := none
  keptMain : Bool := false

def Scenario.thread (sc : Scenario) (i : Nat) : ThreadDecl := sc.threads[i]?.getD {}

def Scenario.routine (sc : Scenario) (r : Nat) : List Op := sc.routines[r]?.getD []

end Curfew
