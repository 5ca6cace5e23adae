import Curfew.Lemmas.Hooks

/-! # In a calm scenario, the threads that the sequence depends on never reach a blocking step -/
namespace Curfew

variable {sc : Scenario} {s : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

def CalmBody (sc : Scenario) (h : Nat) : Prop := (sc.thread h).body.all Op.calm

/-- The sequence may wait for this thread. -/
def Awaited (sc : Scenario) : Tid → Prop
  | .named h => CalmBody sc h
  | .finalizer _ => True
  | _ => False

def Tame : Pc → List Op → Role → Prop
  | .unstarted, code, _ | .run _, code, _ | .write _, code, _ => code.all Op.calm
  | .findHandler _, _, _ | .dying, _, _ | .dead, _, _ | .nextFinalizer, _, _ | .finish _, _, _ => True
  | .sequence, _, role | .awaitFinalizers .., _, role => role = .sequence
  | _, _, _ => False

structure CalmOk (sc : Scenario) (t : Tid) (th : Thread) : Prop where
  adds : th.code.all (·.addsCalmHook sc)
  tame : th.role = .sequence ∨ Awaited sc t → Tame th.pc th.code th.role
  awaited : Awaited sc t → th.role ≠ .sequence

private theorem routine_calm (calm : sc.calm) (r : Nat) :
    (sc.routine r).all Op.calm ∧ (sc.routine r).all (·.addsCalmHook sc) := by
  simp only [Scenario.calm, Bool.and_eq_true, List.all_eq_true, Scenario.routine] at *
  cases found : sc.routines[r]? with
  | none => simp
  | some ops =>
    have := calm.1 ops (List.mem_of_getElem? found)
    exact ⟨fun op mem => (this op mem).1, fun op mem => (this op mem).2⟩

private theorem body_calm (calm : sc.calm) (i : Nat) :
    (sc.thread i).body.all (·.addsCalmHook sc) := by
  simp only [Scenario.calm, Bool.and_eq_true, Scenario.thread] at *
  cases found : sc.threads[i]? with
  | none => rfl
  | some decl => exact List.all_eq_true.1 calm.2 decl (List.mem_of_getElem? found)

private theorem own_ok (calm : sc.calm) (d : Does sc s t me m) (ok : CalmOk sc t me) :
    CalmOk sc t m.me := by
  have routines := routine_calm calm
  obtain ⟨adds, tame, awaited⟩ := ok
  cases d
  case leave =>
    refine ⟨rfl, fun _ => ?_, awaited⟩
    cases me.role <;> simp [Role.after, Tame]
  all_goals constructor <;> first
    | assumption
    | exact (routines _).2
    | exact fun _ => (routines _).1
    | (dsimp only; grind only [Tame, List.all_cons, List.all_nil, Op.calm.eq_1])

private theorem launched_ok (d : Does sc s t me m) (h : m.launch = some (u, th))
    (ok : CalmOk sc u (s.thread u)) : CalmOk sc u th := by
  obtain ⟨_, _, _⟩ := ok
  cases d <;> cases h <;> constructor <;> first | assumption | simp_all [Tame, Awaited]

theorem calm_threads (calm : sc.calm) (run : (curfew sc).Run log s) :
    ∀ t, CalmOk sc t (s.thread t) := by
  apply run_induction run (P := fun _ s => ∀ t, CalmOk sc t (s.thread t))
  · intro t
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_
    · rintro rfl; exact ⟨rfl, by simp [Awaited], nofun⟩
    · rintro _ rfl; exact ⟨rfl, by simp [Awaited], nofun⟩
    · exact ⟨rfl, fun _ => trivial, nofun⟩
    · rintro i _ rfl (rfl | rfl) <;>
        exact ⟨body_calm calm i, fun h => h.resolve_left nofun, nofun⟩
  · intro log s t m _ d ih u
    exact State.after_cases u (fun h => h ▸ own_ok calm d (ih t))
      (fun _ h => launched_ok d h (ih u)) fun _ _ => ih u

def Work.mentions : Work → List Nat
  | .hooks toStart toJoin => toStart ++ toJoin
  | .host h toStart toJoin => h :: (toStart ++ toJoin)
  | .awaitHook h toJoin => h :: toJoin
  | _ => []

theorem calm_hooks (calm : sc.calm) (run : (curfew sc).Run log s) :
    (∀ h ∈ s.shared.hooks, CalmBody sc h.1) ∧ ∀ h ∈ s.shared.work.mentions, CalmBody sc h := by
  apply run_induction run (by simp [Work.mentions])
    (P := fun _ s => (∀ h ∈ s.shared.hooks, CalmBody sc h.1) ∧ ∀ h ∈ s.shared.work.mentions, _)
  intro log s t m run d ih
  have adds := (calm_threads calm run t).adds
  rw [State.after_shared]
  cases d
  any_goals exact ih
  case add code _ =>
    rw [code, List.all_cons, Bool.and_eq_true] at adds
    exact ⟨List.forall_mem_cons.2 ⟨adds.1, ih.1⟩, ih.2⟩
  all_goals (clear adds; dsimp only; grind [Work.mentions])

end Curfew
