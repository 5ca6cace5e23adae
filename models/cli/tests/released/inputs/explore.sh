# Explores a program that always fails, with the command in $CURFEW.
mkdir -p shop/src
cd shop
printf '[package]\nname = "shop"\nedition = "2024"\n[workspace]\n' >Cargo.toml
echo 'fn main() { panic!("out of stock") }' >src/main.rs
unset CARGO_TARGET_DIR RUSTFLAGS
"$CURFEW" explore --bin shop --signal none --seed 1 --json
