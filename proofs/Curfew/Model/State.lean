import Curfew.Model.Scenario

/-! # States, and the events that steps give off -/
namespace Curfew

inductive Tid
  | named (i : Nat)
  -- The rest are hidden from the scenario, and never hold up the natural end.
  | naturalEnd | deadline
  /-- The thread of a signal or of a `request-exit`. -/
  | helper (k : Nat)
  | finalizer (k : Nat)
  deriving DecidableEq

/-- Why a thread enters shutdown. -/
inductive Cause
  | natural (mainThrew : Bool) | exit (n : Int) | processExit (n : Int) | request (n : Int)
  | signal (number : Nat)
  deriving DecidableEq

def Cause.status : Cause → Int
  | .natural mainThrew => if mainThrew then 1 else 0
  | .exit n | .processExit n | .request n => n
  | .signal number => 128 + number

/-- Whether the finalizer logic sees a non-zero exit. -/
def Cause.nonzero : Cause → Bool
  | .natural _ | .processExit _ => false
  | .exit n | .request n => n != 0
  | .signal _ => true

def Cause.isSignal : Cause → Bool | .signal _ => true | _ => false

def Cause.isNatural : Cause → Bool | .natural _ => true | _ => false

def Cause.isExit : Cause → Bool | .exit _ => true | _ => false

inductive End | exit (status : Nat) | killed (signal : Signal)
  deriving DecidableEq

/-- A status is cut to its low 8 bits. -/
def End.of (status : Int) : End := .exit (status % 256).toNat

/-- A thread's next step. -/
inductive Pc
  | unstarted
  /-- Do the first operation of `code`, or leave the block if there is none. -/
  | run (checked : Bool)
  | joining (target : Nat) (timed : Bool)
  | write (result : Result) (ofStopIf : Bool)
  | findHandler (levels : List Scope)
  | dying
  | dead
  /-- The natural end, waiting until no non-daemon thread is alive. -/
  | watch
  | deadline (status : Int)
  | enter (cause : Cause)
  | stalled
  | takeMonitor (cause : Cause)
  | sequence
  | nextFinalizer
  | awaitFinalizers (k : Nat) (cause : Cause)
  /-- Settle the status. A natural end also lets go of the sequence monitor, if there is one. -/
  | conclude (cause : Cause)
  | finish (e : End)
  deriving DecidableEq

/-- The kind of block that a thread is in or was last in, which decides where it goes on leaving it.
A thread that has run a slot routine never goes back to its own block, so none needs a stack. -/
inductive Role | own | handler | slot | finalizer | hidden
  deriving DecidableEq

structure Thread where
  pc : Pc := .dead
  role : Role := .hidden
  /-- The operations left in the current block. -/
  code : List Op := []
  /-- The current block, unless `role` is `own`. -/
  routine : Nat := 0
  /-- How many lines the current block has written. -/
  written : Nat := 0
  /-- The result that `stop-if` looks at. -/
  last : Result := .ok
  /-- The monitors that the current block holds, once for each time that it entered them. -/
  held : List Nat := []
  /-- Those of the blocks that it left by an exit. -/
  kept : List Nat := []
  /-- The declaration that gives the thread its daemon status and group. -/
  origin : Nat := 0
  starved : Bool := false
  /-- Its own block ended by `throw`. -/
  threw : Bool := false
  deriving DecidableEq

def Thread.alive (th : Thread) : Bool := th.pc != .unstarted && th.pc != .dead

def Thread.monitors (th : Thread) : List Nat := th.held ++ th.kept

/-- What the sequence has left to do in slot 1 or slot 2. -/
inductive Work
  | idle
  | hooks (toStart toJoin : List Nat)
  /-- A starved sequence waits for the hook that it has just started. -/
  | host (hook : Nat) (toStart toJoin : List Nat)
  | awaitHook (hook : Nat) (toJoin : List Nat)
  | takeFiles
  | delete (files : List Nat)
  deriving DecidableEq

def Work.toStart : Work → List Nat
  | .hooks toStart _ | .host _ toStart _ => toStart
  | _ => []

def Work.toJoin : Work → List Nat
  | .hooks _ toJoin | .host _ _ toJoin => toJoin
  | .awaitHook h toJoin => h :: toJoin
  | _ => []

/-- The registry of hooks, or that of files. Its first use claims its slot, unless that is reserved.
`tooLate` and `broken` are the two ways for that claim to fail. -/
inductive Registry | unused | accepting | closed | tooLate | broken
  deriving DecidableEq

def Registry.hasSlot (r : Registry) : Bool := r = .accepting ∨ r = .closed

/-- What the scenario's operations set, and shutdown at most reads. -/
structure World where
  flags : List Nat := []
  /-- Newest first. -/
  handlers : List (Scope × Nat) := []
  limitedStages : List Nat := []
  denyExit : Bool := false
  denyHooks : Bool := false
  deriving DecidableEq

structure Shared where
  begun : Bool := false
  /-- The sequence is past its slots. -/
  done : Bool := false
  finalizing : Bool := false
  ended : Option End := none
  /-- The thread that runs the sequence, and so holds the sequence monitor if there is one. -/
  runner : Option Tid := none
  /-- Why it does. -/
  cause : Cause := .natural false
  /-- A hook has failed, or a stage has run out of time. -/
  failed : Bool := false
  hookRegistry : Registry := .unused
  /-- Each registered hook with its stage. -/
  hooks : List (Nat × Nat) := []
  /-- The stage that slot 1 took last. -/
  stage : Nat := 0
  /-- Each slot that has a routine, with that routine. -/
  slots : List (Nat × Nat) := []
  /-- The current slot is `nextSlot - 1`, which is 0 before the first. -/
  nextSlot : Nat := 0
  work : Work := .idle
  fileRegistry : Registry := .unused
  /-- The files to delete, newest first. -/
  files : List Nat := []
  absent : List Nat := []
  /-- Each object not yet finalized with its routine, newest first. -/
  finalizers : List (Nat × Nat) := []
  finalizeOnExit : Bool := false
  signalled : Bool := false
  interrupted : List Tid := []
  /-- The numbers of the next hidden thread and of the next object with a finalizer. -/
  nextHidden : Nat := 0
  nextObject : Nat := 0
  world : World := {}
  deriving DecidableEq

abbrev Threads := List (Tid × Thread)

def Threads.get : Threads → Tid → Thread
  | [], _ => {}
  | (u, th) :: rest, t => if u = t then th else get rest t

def Threads.put : Threads → Tid → Thread → Threads
  | [], t, new => [(t, new)]
  | (u, th) :: rest, t, new => if u = t then (u, new) :: rest else (u, th) :: put rest t new

structure State where
  shared : Shared
  threads : Threads
  deriving DecidableEq

def State.thread (s : State) (t : Tid) : Thread := s.threads.get t

/-- Why slot 1 goes on without some hooks. -/
inductive Reason | startedByHand | interrupt | stageLimit
  deriving DecidableEq

/-- Each step gives off one event. No step can read them: they exist for the theorems. -/
inductive Event
  | silent
  /-- A line of the trace. -/
  | line (t : Tid) (role : Role) (routine step : Nat) (result : Result)
  /-- The first use of the hook registry has claimed slot 1 for it. -/
  | claimedSlotOne
  | added (hook stage : Nat)
  | removed (hook : Nat)
  | started (t : Nat) (byShutdown : Bool)
  /-- `runner` begins the sequence. -/
  | began (runner : Tid) (cause : Cause)
  | slot (runner : Tid) (n : Nat)
  /-- Slot 1 takes the next stage from the registry, or finds none. This is its first step. -/
  | tookHooks
  | gaveUp (reason : Reason) (hooks : List Nat)
  | hookFailed (hook : Nat)
  /-- A `delete-on-exit` succeeds. -/
  | listed (file : Nat)
  | deleted (file : Nat)
  | finalized (object : Nat)
  /-- The step asks for an end other than the first cause's. -/
  | overrode (e : End)
  deriving DecidableEq

end Curfew
