import Curfew.Lemmas.Runs

/-!
# A weight that every step lowers

An operation weighs enough to pay for whatever it can set off: a registry entry, an interrupt, a
hidden thread or a finalizer's whole routine.
-/
namespace Curfew

def Op.weight (routine : Nat → Nat) : Op → Nat
  | .finalizer r => routine r + 30
  | _ => 30

def codeWeight (routine : Nat → Nat) (code : List Op) : Nat := (code.map (Op.weight routine)).sum

/-- Bounds on what a scenario's routines weigh and on how deep its groups nest. -/
structure Bounds (sc : Scenario) where
  routine : Nat → Nat
  anyRoutine : Nat
  depth : Nat
  routine_le : ∀ r, codeWeight routine (sc.routine r) ≤ routine r
  anyRoutine_le : ∀ r, codeWeight routine (sc.routine r) ≤ anyRoutine
  depth_le : ∀ i, (sc.thread i).groups.length ≤ depth

private theorem bounded {α} (l : List α) (default : α) (f : α → Nat) :
    ∃ bound, ∀ i : Nat, f (l[i]?.getD default) ≤ bound := by
  induction l with
  | nil => exact ⟨f default, by simp⟩
  | cons a l ih =>
    obtain ⟨bound, le⟩ := ih
    exact ⟨f a + bound, fun | 0 => by simp | i + 1 => Nat.le_add_left_of_le (le i)⟩

private def rankedWeight (sc : Scenario) (rank : Nat → Nat) (r : Nat) : Nat :=
  codeWeight (fun r' => if rank r' < rank r then rankedWeight sc rank r' else 0) (sc.routine r)
termination_by rank r

theorem bounds {sc : Scenario} (acyclic : sc.FinalizersAcyclic) : Nonempty (Bounds sc) := by
  obtain ⟨rank, lower⟩ := acyclic
  obtain ⟨anyRoutine, any⟩ := bounded sc.routines [] (codeWeight (rankedWeight sc rank))
  obtain ⟨depth, deep⟩ := bounded sc.threads {} (·.groups.length)
  refine ⟨⟨rankedWeight sc rank, anyRoutine, depth, fun r => Nat.le_of_eq ?_, any, deep⟩⟩
  rw [rankedWeight]
  refine congrArg List.sum (List.map_congr_left fun op mem => ?_)
  cases op <;> simp only [Op.weight]
  rw [if_pos (lower _ _ mem)]

variable {sc : Scenario} (b : Bounds sc)

/-- What follows the block: a thread's own block may yet throw and find a handler. -/
def Role.weight : Role → Nat
  | .own => b.anyRoutine + b.depth + 30
  | _ => 0

/-- Android's `exit` may go back to its caller. -/
def Cause.weight (c : Cause) : Nat := if c.isExit then 10 else 0

def Pc.weight (block handler : Nat) : Pc → Nat
  | .run true => block + 10
  | .run false => block + 11
  | .unstarted | .write .. => block + 12
  | .joining .. => block + 13
  | .findHandler levels => handler + 20 + levels.length
  | .watch => block + 10
  | .enter c => block + c.weight + 9
  | .takeMonitor c => block + c.weight + 8
  | .sequence => block + 6
  | .awaitFinalizers .. => 3
  | .nextFinalizer | .conclude _ => 2
  | .dying | .finish _ => 1
  | .dead | .stalled | .deadline _ => 0

def Thread.weight (th : Thread) : Nat :=
  th.pc.weight (codeWeight b.routine th.code + th.role.weight b + th.held.length) b.anyRoutine

def Work.weight : Work → Nat
  | .idle => 0
  | .hooks toStart toJoin => 6 * toStart.length + 3 * toJoin.length + 1
  | .host _ toStart toJoin => 6 * toStart.length + 3 * toJoin.length + 2
  | .awaitHook _ toJoin => 3 * toJoin.length + 3
  | .takeFiles => 2
  | .delete files => files.length + 1

def slotsWeight (nextSlot : Nat) : Nat := (10 - nextSlot) * (b.anyRoutine + 10)

def Registry.weight (r : Registry) : Nat := if r = .unused then 1 else 0

def Shared.weight (sh : Shared) : Nat :=
  (if sh.ended.isSome then 0 else 1) + 7 * sh.hooks.length + slotsWeight b sh.nextSlot +
    sh.work.weight + sh.files.length + (sh.finalizers.map (b.routine ·.2 + 15)).sum +
    2 * sh.interrupted.length + sh.hookRegistry.weight + sh.fileRegistry.weight +
    if sh.done then 0 else 10

def Threads.weight (l : Threads) : Nat := (l.map (·.2.weight b)).sum

def State.weight (s : State) : Nat := s.shared.weight b + s.threads.weight b

end Curfew
