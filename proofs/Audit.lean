import Lean
import Curfew
import Outcomes

/-! # What `lake build` lets through. Run by `ci/proofs`, from this folder. -/
open Lean

def standardAxioms := [``propext, ``Classical.choice, ``Quot.sound]

def auditImports (env : Environment) : CoreM Unit := do
  for path in ← System.FilePath.walkDir "." (pure <| ·.fileName != ".lake") do
    if path.extension == "lean" then
      let module := (path.withExtension "").components.tail.foldl Name.mkStr .anonymous
      unless module == `Audit || env.header.moduleNames.contains module do
        logError m!"nothing imports {path}"

def auditWitness (env : Environment) (name : Name) : MetaM Unit := do
  let some (.thmInfo found) := env.find? (name.appendAfter "_witness")
    | logError m!"{name} has no witness"
  unless found.type == (← Curfew.hypothesesCanBeMet name) do
    logError m!"the witness of {name} states something else"

def auditDeclaration (env : Environment) (module : Name) (info : ConstantInfo) : MetaM Unit := do
  let name := info.name
  for used in ← collectAxioms name do
    unless used ∈ standardAxioms do logError m!"{name} depends on the axiom {used}"
  -- Otherwise the program could run code that the theorems do not speak of.
  if (Compiler.getImplementedBy? env name).isSome || isExtern env name then
    logError m!"{name} is compiled to other code than its definition"
  if (`Curfew.Theorems).isPrefixOf module && info.isTheorem && !name.isInternalDetail then
    auditWitness env name

run_meta
  let env ← getEnv
  auditImports env
  for module in env.header.moduleNames, data in env.header.moduleData do
    if module.getRoot ∈ [`Curfew, `Outcomes] then
      data.constants.forM (auditDeclaration env module ·)
