on:
  change: ["src/**"]
  socket: control.sock

jobs:
  - name: build
    run: sleep 100
