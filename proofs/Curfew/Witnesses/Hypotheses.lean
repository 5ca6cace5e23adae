import Lean.Elab.Command

/-!
# No theorem is vacuous

`witness NAME := fun meet => …` proves that the hypotheses of theorem `NAME` can all be met. That
statement is made from the theorem, so it cannot leave one out: `meet` takes its arguments.
-/
namespace Curfew
open Lean Meta

/-- For a theorem `∀ x, H x → C x`, the statement `¬ ∀ x, H x → False`. -/
def hypothesesCanBeMet (name : Name) : MetaM Expr := do
  forallTelescope (← getConstInfo name).type fun arguments _ => do
    let absurd ← arguments.foldrM (init := mkConst ``False) fun argument rest => do
      let needed := (← isProof argument) || rest.containsFVar argument.fvarId!
      if needed then mkForallFVars #[argument] rest else pure rest
    return mkNot absurd

elab "hypotheses_can_be_met% " name:ident : term => do
  hypothesesCanBeMet (← realizeGlobalConstNoOverload name)

macro doc:(docComment)? "witness " name:ident " := " proof:term : command =>
  `($[$doc]? theorem $(mkIdent (name.getId.appendAfter "_witness")) :
    hypotheses_can_be_met% $name := $proof)

end Curfew
