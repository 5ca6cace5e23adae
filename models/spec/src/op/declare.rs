//! The form in which operations are declared.

/// How far an operation reaches into a runtime, which decides the dialects that model it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    /// Threads, hooks and the ways to end, which every dialect has.
    Common,
    /// The rest of the JDK's sequence: slots, files, finalizers and the security manager.
    Sequence,
    /// One of curfew's own forms.
    Addition,
}

/// The blocks in which an operation may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AllowedIn {
    Anywhere,
    /// A routine has to use another operation.
    InThreads {
        instead: &'static str,
    },
    InMain,
}

/// The value if one is given, and otherwise the default.
macro_rules! given_or {
    (; $default:expr) => {
        $default
    };
    ($given:expr; $default:expr) => {
        $given
    };
}

/// Makes the enum `Op`, and a method for each field of a declaration. `table` explains the fields.
macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $op:ident
        $(($($operand:ident: $kind:ident),+))?
        $({$($(#[$field_doc:meta])* $field:ident: $field_kind:ident,)+})?
        => {
            keyword: $keyword:literal,
            $(last_word: $last_word:literal,)?
            replies: [$($reply:ident),*],
            accesses: [$($access:expr),*],
            rule: $rule:ident,
            feature: $feature:ident,
            $(layer: $layer:ident,)?
            $(place: $place:expr,)?
            $(refused_by: $denial:ident,)?
            $(needs: $switch:ident,)?
        }
    )*) => {
        /// One operation of a block.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {$(
            $(#[$doc])*
            $op $(($(types::$kind),+))? $({$($(#[$field_doc])* $field: types::$field_kind,)+})?,
        )*}

        impl Op {
            /// One of each operation. The operands are examples, and of no scenario.
            pub const ALL: &[Op] = &[$(
                Op::$op $(($(examples::$kind),+))? $({$($field: examples::$field_kind,)+})?,
            )*];

            /// The word that the operation starts with.
            pub fn keyword(self) -> &'static str {
                match self { $(Op::$op { .. } => $keyword,)* }
            }

            /// The words that tell it from every other operation, such as `join timed`.
            pub fn name(self) -> &'static str {
                match self { $(Op::$op { .. } => concat!($keyword $(, " ", $last_word)?),)* }
            }

            /// The word after its operands that tells it from another with the same keyword.
            pub(crate) fn last_word(self) -> Option<&'static str> {
                match self { $(Op::$op { .. } => given_or!($(Some($last_word))?; None),)* }
            }

            /// Every result that the operation can give in some dialect.
            pub fn replies(self) -> &'static [Reply] {
                match self { $(Op::$op { .. } => &[$(Reply::$reply),*],)* }
            }

            /// The switch without which the operation only gives `unsupported`, if there is one.
            #[inline]
            pub fn needs(self) -> Option<Switch> {
                match self { $(Op::$op { .. } => given_or!($(Some(Switch::$switch))?; None),)* }
            }

            /// In the order in which they are written.
            pub(crate) fn operands(self) -> Vec<Operand> {
                match self {$(
                    Op::$op $(($($operand),+))? $({$($field,)+})? => vec![
                        $($(Operand::$kind($operand),)+)? $($(Operand::$field_kind($field),)+)?
                    ],
                )*}
            }

            /// The same operation with other operands, which have to be of the same kinds.
            pub(crate) fn with_operands(self, operands: &[Operand]) -> Op {
                match (self, operands) {
                    $((
                        Op::$op { .. },
                        &[$($(Operand::$kind($operand),)+)? $($(Operand::$field_kind($field),)+)?],
                    ) => Op::$op $(($($operand),+))? $({$($field,)+})?,)*
                    _ => panic!("`{}` cannot take {operands:?}", self.keyword()),
                }
            }

            /// Shows `read` all that it reads and writes.
            #[inline]
            #[allow(unused_variables, reason = "not every operand is in an access")]
            pub(crate) fn with_accesses<R>(self, read: impl FnOnce(&[Access]) -> R) -> R {
                let accesses: &[Access] = match self {
                    $(Op::$op $(($($operand),+))? $({$($field,)+})? => &[$($access),*],)*
                };
                read(accesses)
            }

            pub(crate) fn rule(self) -> Rule {
                match self { $(Op::$op { .. } => Rule::$rule,)* }
            }

            pub(crate) fn feature(self) -> Feature {
                match self { $(Op::$op { .. } => Feature::$feature,)* }
            }

            fn declared_layer(self) -> Layer {
                match self { $(Op::$op { .. } => given_or!($(Layer::$layer)?; Layer::Common),)* }
            }

            pub(crate) fn place(self) -> AllowedIn {
                match self { $(Op::$op { .. } => given_or!($($place)?; AllowedIn::Anywhere),)* }
            }

            #[inline]
            pub(crate) fn refused_by(self) -> Option<Denial> {
                match self { $(Op::$op { .. } => given_or!($(Some(Denial::$denial))?; None),)* }
            }
        }
    };
}

pub(super) use {given_or, operations};
