import Curfew.Lemmas.Calm

/-! # In a calm scenario, the sequence's thread can move or waits for a thread that can -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {log : List Event}

private theorem ite_ne_nil {c : Prop} [Decidable c] {a b : List Move} (_ : a ≠ []) (_ : b ≠ []) :
    (if c then a else b) ≠ [] := by
  split <;> assumption

private theorem perform_moves {op : Op} (calm : op.calm) (begun : s.shared.phase ≠ .running) :
    perform sc s t me op ≠ [] := by
  cases op <;> cases calm
  case signal sig => cases sig <;> exact List.cons_ne_nil _ _
  case throw => dsimp only [perform]; split <;> exact List.cons_ne_nil _ _
  case awaitShutdown => dsimp only [perform]; simp [begun]
  all_goals
    dsimp only [perform]
    repeat' with_reducible first | exact List.cons_ne_nil _ _ | refine ite_ne_nil ?_ ?_

private theorem sequence_moves
    (dead : ∀ h ∈ s.shared.work.mentions, (s.thread (.named h)).alive = false) :
    sequence sc s t me ≠ [] := by
  fun_cases sequence sc s t me <;> simp_all +zetaDelta [Work.mentions]
  next toJoin _ _ _ => cases toJoin <;> simp_all

private theorem tame_moves (tame : Tame me.pc me.code me.role) (alive : me.alive)
    (begun : s.shared.phase ≠ .running)
    (dead : me.role = .sequence → (∀ k, (s.thread (.finalizer k)).alive = false) ∧
      ∀ h ∈ s.shared.work.mentions, (s.thread (.named h)).alive = false) :
    moves sc s t me ≠ [] := by
  unfold moves
  cases pc : me.pc <;> simp only [pc, Tame, Thread.alive] at tame alive ⊢
  case unstarted | dead => cases alive
  case run =>
    split
    · simp
    next code =>
      rw [code, List.all_cons, Bool.and_eq_true] at tame
      split <;> first | exact List.cons_ne_nil _ _ | exact perform_moves tame.1 begun
  case sequence => exact sequence_moves (dead tame).2
  case awaitFinalizers k _ => have := (dead tame).1 k; simp_all [Thread.alive]
  case findHandler levels => cases levels <;> dsimp only <;> (try split) <;> simp
  case nextFinalizer => split <;> simp
  all_goals simp

theorem not_stuck (calm : sc.calm) (run : (curfew sc).Run log s) (begun : s.shared.phase ≠ .running)
    (going : s.shared.ended = none) : (curfew sc).next s ≠ [] := by
  intro stuck
  have blocked (t) (alive : (s.thread t).alive) : moves sc s t (s.thread t) = [] := by
    simp only [curfew, System.of, going, Option.isSome_none, Bool.false_eq_true, if_false] at stuck
    exact List.map_eq_nil_iff.1 (List.flatMap_eq_nil_iff.1 stuck _ (Threads.mem_of_alive alive))
  have dead (t) (awaited : Awaited sc t) : (s.thread t).alive = false :=
    have ok := calm_threads calm run t
    Bool.eq_false_iff.2 fun alive => tame_moves (ok.tame (.inr awaited)) alive begun
      (absurd · (ok.awaited awaited)) (blocked t alive)
  obtain ⟨event, mem, began⟩ := (begun_iff run).1 begun
  cases event <;> cases began
  rename_i t cause
  have role := (roles run t).initiates.2 ⟨cause, mem⟩
  have alive : (s.thread t).alive := by
    have := ((roles run t).inSequence role).1
    grind [Thread.alive, Pc.inSequence]
  exact tame_moves ((calm_threads calm run t).tame (.inl role)) alive begun
    (fun _ => ⟨fun _ => dead _ trivial, fun h mem => dead _ ((calm_hooks calm run).2 h mem)⟩)
    (blocked t alive)

end Curfew
