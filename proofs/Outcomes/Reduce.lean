import Curfew.Model.Run

/-!
# A smaller search, for scenarios that the plain one cannot finish

A step that no other thread can see or affect is taken at once. Every path is a path of the model,
so every outcome is real. That none is lost is not proved, so the comparison counts these apart.
-/
namespace Outcomes
open Curfew

/-- Whether the scenario has no policy, slot, file or finalizer, and no rule for a second signal. -/
private def plain (sc : Scenario) : Bool :=
  !sc.secondSignalHalts && (sc.routines ++ sc.threads.map (·.body)).all (·.all fun
    | .denyExit | .denyHooks | .slot .. | .deleteOnExit _ | .finalizersOnExit _ => false
    | _ => true)

/-- In a plain scenario, whether the thread's next step is its own business. -/
private def unseen (d : Dialect) (sh : Shared) (th : Thread) : Bool :=
  match th.pc, th.code with
  | .run _, [] => th.held.isEmpty
  | .run _, .mark :: _ | .run _, .exit _ :: _ => true
  | .run false, op :: _ => (op.refused sh.world).isSome
  | .enter _, _ => sh.begun && !d.shortCut
  | .conclude _, _ => d.firstCauseWins
  | .sequence, _ =>
    match sh.work with
    | .idle => sh.begun && (sh.nextSlot < 10 || d.firstCauseWins)
    | .hooks [] [] => !sh.takesHooks d
    | .takeFiles | .delete _ => true
    | _ => false
  | _, _ => false

def reduced (sc : Scenario) : System :=
  if plain sc then .of sc fun s t me =>
    match s.threads.find? (unseen sc.dialect s.shared ·.2) with
    | some (first, _) => if t = first then moves sc s t me else []
    | none => moves sc s t me
  else sc.system

end Outcomes
