//! A child that is a copy of this process, which saves loading the program again.
#![allow(unsafe_code, reason = "the standard library has no `fork`")]

use std::{
    io::{self, PipeWriter, Read},
    os::unix::process::ExitStatusExt,
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitStatus,
};

use crate::limits;

/// Runs `answer` in the child, and returns how the child ended and what it wrote.
pub fn ask(answer: impl FnOnce(PipeWriter) -> io::Result<()>) -> io::Result<(ExitStatus, Vec<u8>)> {
    if std::fs::read_dir("/proc/self/task")?.count() > 1 {
        return Err(io::Error::other("a program with several threads cannot fork"));
    }
    let (from_child, to_parent) = io::pipe()?;
    // SAFETY: this is the only thread, so the child inherits no lock that is held.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    if child == 0 {
        drop(from_child);
        // SAFETY: it takes an integer and touches no memory.
        unsafe { libc::alarm(limits::WALL_SECONDS) };
        let answered = matches!(catch_unwind(AssertUnwindSafe(|| answer(to_parent))), Ok(Ok(())));
        // SAFETY: as above. It runs none of the parent's clean-up.
        unsafe { libc::_exit((!answered).into()) }
    }
    drop(to_parent);
    let (mut reply, mut status) = (Vec::new(), 0);
    from_child.take(limits::REPLY_BYTES as u64).read_to_end(&mut reply)?;
    // SAFETY: `status` outlives the call.
    if unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), reply))
}
