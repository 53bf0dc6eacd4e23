@0xd1c5a3b7e9f24681;

interface Echo {
  say @0 (text :Text) -> (text :Text);
}
