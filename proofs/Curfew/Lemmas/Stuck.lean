import Curfew.Lemmas.Monitors
import Curfew.Model.Waits

/-! # What a thread that cannot move waits for, and where such waits lead -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {m : Move} {log : List Event}

private theorem ite_ne_nil {c : Prop} [Decidable c] {a b : List Move} (_ : a ≠ []) (_ : b ≠ []) :
    (if c then a else b) ≠ [] := by
  split <;> assumption

private theorem perform_blocks {op : Op} (begun : s.shared.begun)
    (none : perform sc s t me op = []) :
    (∃ f, op = .await f false ∧ f ∉ s.shared.world.flags) ∨
      ∃ monitor, op = .lock monitor false ∧ s.locksOut me monitor := by
  cases op <;> dsimp only [perform] at none
  case await | lock | awaitShutdown => grind only
  all_goals
    refine absurd none ?_
    repeat' with_reducible first | exact List.cons_ne_nil _ _ | refine ite_ne_nil ?_ ?_

private theorem attempt_blocks {checked op rest} (none : attempt sc s t me checked op rest = []) :
    perform sc s t { me with code := rest } op = [] := by
  refine Classical.byContradiction fun some => absurd none ?_
  dsimp only [attempt]
  repeat' with_reducible first | exact List.cons_ne_nil _ _ | exact some | refine ite_ne_nil ?_ ?_

private theorem sequence_blocks (pc : me.pc = .sequence) (none : sequence sc s t me = []) :
    ∃ u, WaitsOn sc s me u ∧ (s.thread u).alive := by
  dsimp only [sequence, awaitHook] at none
  split at none <;> rename_i work
  case h_4 _ toStart toJoin _ _ => cases toStart <;> cases toJoin <;> simp_all
  case h_5 h _ _ _ => exact ⟨_, .hook pc (.inr work), by simpa using none⟩
  case h_6 h _ _ =>
    exact ⟨_, .hook (toStart := []) pc (.inl work), by simpa using (List.append_eq_nil_iff.1 none).1⟩
  all_goals repeat' first | cases none | split at none

theorem blocked_cases (run : sc.system.Run log s) (begun : s.shared.begun)
    (alive : (s.thread t).alive) (none : sc.movesOf s t = []) :
    s.AwaitsUnsetFlag t ∨ ∃ u, sc.WaitsFor s t u := by
  dsimp only [Scenario.movesOf, moves] at none
  cases pc : (s.thread t).pc <;> simp only [pc] at none
  case unstarted | dead => simp [Thread.alive, pc] at alive
  case stalled =>
    have ⟨first, _⟩ := (roles run t).stalled (congrArg Pc.place pc)
    obtain ⟨u, runs⟩ := Option.ne_none_iff_exists'.1 (((slots run).first first).1 begun)
    exact .inr ⟨u, .sequence (c := .exit 0) (.inl pc) runs, runner_alive run runs⟩
  case takeMonitor =>
    cases runs : s.shared.runner with
    | some u => exact .inr ⟨u, .sequence (.inr pc) runs, runner_alive run runs⟩
    | none => simp only [takeMonitor, runs] at none; grind only
  case run =>
    split at none
    · cases none
    rename_i code
    rcases perform_blocks begun (attempt_blocks none) with ⟨f, rfl, unset⟩ | ⟨monitor, rfl, out⟩
    · exact .inl ⟨_, f, _, ⟨pc, code⟩, unset⟩
    · have ⟨free, taken⟩ := of_decide_eq_true out
      have ⟨⟨u, _⟩, _, holds⟩ := List.any_eq_true.1 taken
      have holds := of_decide_eq_true holds
      exact .inr ⟨u, .monitor ⟨pc, code⟩ free holds, holder_alive run holds⟩
  case joining u timed =>
    have ⟨target, untimed⟩ : (s.thread (.named u)).alive ∧ timed = false := by
      have := List.append_eq_nil_iff.1 none
      grind only
    exact .inr ⟨_, .join (untimed ▸ pc), target⟩
  case watch =>
    split at none
    next some =>
      have ⟨⟨u, _⟩, _, holdsUp⟩ := List.any_eq_true.1 some
      exact .inr ⟨u, .nonDaemon pc holdsUp, by cases u <;> simp_all [State.nonDaemonAlive]⟩
    split at none <;> cases none
  case awaitFinalizers k _ =>
    split at none
    next waits => exact .inr ⟨_, .finalizers pc, waits.1⟩
    cases none
  case sequence => exact .inr (sequence_blocks pc none)
  case deadline => simp [begun] at none
  case findHandler levels => cases levels <;> dsimp only at none <;> split at none <;> cases none
  all_goals repeat' first | cases none | split at none

theorem System.Stuck.blocked (stuck : sc.system.Stuck s) (t : Tid) : sc.movesOf s t = [] :=
  List.eq_nil_iff_forall_not_mem.2 fun _ mem => by simpa [stuck.2] using next_of_move stuck.1 mem

open Relation in
/-- In a finite graph, a path that can go on from every node but a dead end meets one, or a
cycle. -/
theorem dead_end_or_cycle {α} [DecidableEq α] {edge : α → α → Prop} {deadEnd : α → Prop}
    (nodes : List α) (first : α) (finite : ∀ u, TransGen edge first u → u ∈ nodes)
    (goesOn : ∀ u, u = first ∨ TransGen edge first u → deadEnd u ∨ ∃ v, edge u v) :
    ∃ u, (u = first ∨ TransGen edge first u) ∧ (deadEnd u ∨ TransGen edge u u) := by
  induction length : nodes.length using Nat.strongRecOn generalizing nodes first with | _ n ih
  rcases goesOn first (.inl rfl) with stop | ⟨next, step⟩
  · exact ⟨first, .inl rfl, .inl stop⟩
  have step := TransGen.single step
  by_cases cycle : TransGen edge next next
  · exact ⟨next, .inr step, .inr cycle⟩
  have onwards {u} (h : u = next ∨ TransGen edge next u) : u = first ∨ TransGen edge first u :=
    .inr (h.elim (· ▸ step) step.trans)
  have mem := finite next step
  have ⟨u, path, last⟩ := ih _
    (by rw [← length, List.length_erase_of_mem mem]; exact Nat.sub_one_lt_of_lt (List.length_pos_of_mem mem))
    (nodes.erase next) next
    (fun u path => (List.mem_erase_of_ne fun (same : u = next) => cycle (same ▸ path)).2
      (finite u (step.trans path)))
    (fun u path => goesOn u (onwards path)) rfl
  exact ⟨u, onwards path, last⟩

/-- The thread can take the free sequence monitor, or end the process. -/
private def Pc.ready : Pc → Bool | .takeMonitor _ | .finish _ => true | _ => false

private theorem ready_without_runner (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) :
    s.shared.begun → s.shared.runner = none → ∃ t, (s.thread t).pc.ready := by
  apply run_induction run (by simp)
  intro log s t m run d ih begun free
  have : m.me.pc.ready ∨ s.shared.begun ∧ s.shared.runner = none ∧ (s.thread t).pc.ready = false := by
    have := (roles run t).mover.sequence
    rw [State.after_shared] at begun free
    clear ih
    cases d <;> first
      | exact .inl rfl
      | exact .inr ⟨begun, free, congrArg Pc.ready ‹(s.thread t).pc = _›⟩
      | (dsimp only at begun free ⊢; grind only [Pc.ready])
  rcases this with now | ⟨begun, free, other⟩
  · have alive : (s.thread t).alive := by have := d.alive; grind only [Thread.alive]
    exact ⟨t, by rwa [d.after_alive run alive, if_pos rfl]⟩
  · have ⟨u, ready⟩ := ih begun free
    have alive : (s.thread u).alive := by grind only [Thread.alive, Pc.ready]
    exact ⟨u, by rwa [d.after_alive run alive, if_neg (by grind only)]⟩

theorem stuck_has_runner (total : sc.dialect.startedHookThrows = false) (run : sc.system.Run log s)
    (begun : s.shared.begun) (stuck : sc.system.Stuck s) : ∃ t, s.shared.runner = some t := by
  refine Option.ne_none_iff_exists'.1 fun free => ?_
  have ⟨t, ready⟩ := ready_without_runner total run begun free
  have none := stuck.blocked t
  dsimp only [Scenario.movesOf, moves] at none
  cases pc : (s.thread t).pc <;> rw [pc] at ready <;> cases ready <;>
    simp only [pc, takeMonitor, free] at none <;> grind only

end Curfew
