import Curfew.Model.Run

/-!
# Systems with one wrong step

They show that the theorems can be false and that the comparison with the Rust spec can fail.
-/
namespace Curfew

/-- HotSpot's registry, which stays open until slot 1 runs. -/
def closesLate (sc : Scenario) : System := .of sc fun s t me =>
  match me.pc, me.code with
  | .run true, .add .. :: _ | .run true, .remove _ :: _ =>
    let phase := if s.shared.nextSlot < 2 then .running else s.shared.phase
    (moves sc { s with shared.phase := phase } t me).map ({ · with shared.phase := s.shared.phase })
  | _, _ => moves sc s t me

/-- The join loop of JDK 8u112, where an interrupt abandons the wait for a hook. -/
def abandonsJoin (sc : Scenario) : System := .of sc fun s t me =>
  match me.pc, s.shared.work with
  | .sequence, .awaitHook _ toJoin =>
    (moves sc s t me).map ({ · with shared.work := .hooks [] toJoin })
  | _, _ => moves sc s t me

end Curfew
