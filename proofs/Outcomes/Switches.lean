import Curfew.Model.Dialect

/-! # Setting a switch the wrong way, to show that the comparison with the Rust spec notices -/
namespace Outcomes

def flipped (d : Curfew.Dialect) : String → Option Curfew.Dialect
  | "join-retried" => some { d with joinRetried := !d.joinRetried }
  | "early-interrupt-kept" => some { d with earlyInterruptKept := !d.earlyInterruptKept }
  | "started-hook-aborts" => some { d with startedHookAborts := !d.startedHookAborts }
  | "short-cut" => some { d with shortCut := !d.shortCut }
  | "security-manager" => some { d with securityManager := !d.securityManager }
  | "finalizers" => some { d with finalizers := !d.finalizers }
  | "entry-begins" => some { d with entryBegins := !d.entryBegins }
  | "entry-closes" => some { d with entryCloses := !d.entryCloses }
  | "reserved-slots" => some { d with reservedSlots := !d.reservedSlots }
  | "first-cause-wins" => some { d with firstCauseWins := !d.firstCauseWins }
  | "uncaught-kills" => some { d with uncaughtKills := !d.uncaughtKills }
  | "bare-natural-end" => some { d with bareNaturalEnd := !d.bareNaturalEnd }
  | "signals-kill" => some { d with signalsKill := !d.signalsKill }
  | "started-hook-throws" => some { d with startedHookThrows := !d.startedHookThrows }
  | "finished-hook-refused" => some { d with finishedHookRefused := !d.finishedHookRefused }
  | _ => none

end Outcomes
