# The others are in rust/. Only under Rust's own `main` does a thread get a stack for signals.
thread:
  call: std::thread::spawn(|| {}).join().unwrap()
