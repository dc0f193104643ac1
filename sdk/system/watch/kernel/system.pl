# Linux's system calls, for x86-64 and arm64: the filter, passing its listener, and reading a held process.

my %NUMBERS = (
  # Held
  open => [2], creat => [85], openat => [257, 56], openat2 => [437, 437], truncate => [76, 45],
  unlink => [87], rmdir => [84], unlinkat => [263, 35], rename => [82], renameat => [264, 38], renameat2 => [316, 276],
  mkdir => [83], mkdirat => [258, 34], mknod => [133], mknodat => [259, 33],
  link => [86], linkat => [265, 37], symlink => [88], symlinkat => [266, 36],
  chmod => [90], fchmod => [91, 52], fchmodat => [268, 53], fchmodat2 => [452, 452],
  chown => [92], fchown => [93, 55], lchown => [94], fchownat => [260, 54],
  utime => [132], utimes => [235], futimesat => [261], utimensat => [280, 88],
  setxattr => [188, 5], lsetxattr => [189, 6], fsetxattr => [190, 7],
  removexattr => [197, 14], lremovexattr => [198, 15], fremovexattr => [199, 16],
  execve => [59, 221], execveat => [322, 281], connect => [42, 203], listen => [50, 201], io_uring_setup => [425, 425],
  # Made here
  write => [1, 64], close => [3, 57], ioctl => [16, 29], sendmsg => [46, 211], recvmsg => [47, 212], setsid => [112, 157],
  prctl => [157, 167], getxattr => [191, 8], ppoll => [271, 73], process_vm_readv => [310, 270], seccomp => [317, 277],
  pidfd_open => [434, 434], pidfd_getfd => [438, 438],
);

# By the machine field of this program's ELF header: the column above, and the kernel's name for the architecture.
open my $executable, '<', '/proc/self/exe' or die;
sysread $executable, my $header, 20;
close $executable;
my ($COLUMN, $ARCHITECTURE) = @{ { 62 => [0, 0xc000003e], 183 => [1, 0xc00000b7] }->{ unpack 'x18 S', $header } or die };

my ($SOL_SOCKET, $SCM_RIGHTS, $PR_SET_NO_NEW_PRIVS) = (1, 1, 38);
my ($LOAD, $JUMP_EQUAL, $JUMP_BITS, $RETURN) = (0x20, 0x15, 0x45, 0x06);
my ($ALLOW, $HOLD) = (0x7fff0000, 0x7fc00000);
my ($SPEC_ALLOW, $NEW_LISTENER, $WAIT_KILLABLE_RECV) = (4, 8, 32);
# O_WRONLY, O_RDWR, O_CREAT and O_TRUNC
my $WRITING = 01103;

sub number_of { $NUMBERS{ $_[0] }[$COLUMN] }

sub is_native { $_[0] == $ARCHITECTURE }

# `syscall` takes a string for a pointer, and may write through it.
sub sys { syscall $NUMBERS{ +shift }[$COLUMN], @_ }

# Holds the named calls, `open` and `openat` only if they are for writing. Returns the filter's listener.
sub install_filter {
  my %flags_at = (open => 1, openat => 2);
  my @steps = ([$LOAD, 0, 0, 4], [$JUMP_EQUAL, 1, 0, $ARCHITECTURE], [$RETURN, 0, 0, $HOLD], [$LOAD, 0, 0, 0]);
  for my $name (grep { defined number_of($_) } @_) {
    my @then = ([$RETURN, 0, 0, $HOLD]);
    @then = ([$LOAD, 0, 0, 16 + 8 * $flags_at{$name}], [$JUMP_BITS, 0, 1, $WRITING], @then, [$RETURN, 0, 0, $ALLOW])
      if $flags_at{$name};
    push @steps, [$JUMP_EQUAL, 0, scalar @then, number_of($name)], @then;
  }
  my $code = join '', map { pack 'S C C L', @$_ } @steps, [$RETURN, 0, 0, $ALLOW];
  my $filter = pack 'S x6 P', length($code) / 8, $code;
  my $install = sub {
    # Before Linux 5.19, a signal can interrupt a call for as long as it is held.
    my $listener = sys(seccomp => 1, $SPEC_ALLOW | $NEW_LISTENER | $WAIT_KILLABLE_RECV, $filter);
    $listener < 0 ? sys(seccomp => 1, $SPEC_ALLOW | $NEW_LISTENER, $filter) : $listener;
  };
  my $listener = $install->();
  # Without CAP_SYS_ADMIN (EACCES), a filter needs no_new_privs. The setting `watch` has agreed to that.
  $listener = $install->() if $listener < 0 && $! == 13 && sys(prctl => $PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
  return $listener < 0 ? undef : $listener;
}

sub send_descriptor { with_descriptor(sendmsg => @_) }

sub receive_descriptor { with_descriptor(recvmsg => $_[0], 0) }

sub with_descriptor {
  my ($call, $socket, $descriptor) = @_;
  my ($byte, $control) = (pack('x'), pack 'Q l l l x4', 20, $SOL_SOCKET, $SCM_RIGHTS, $descriptor);
  my $vector = pack 'P Q', $byte, 1;
  my $message = pack 'x16 P Q P Q x8', $vector, 1, $control, length $control;
  return sys($call => fileno $socket, $message, 0) == 1 && unpack 'x16 l', $control;
}

sub close_all_but {
  my %kept = map { fileno($_) => 1 } @_;
  opendir my $listing, '/proc/self/fd';
  my @open = grep { /\d/ && $_ > 2 && !$kept{$_} } readdir $listing;
  closedir $listing;
  sys(close => 0 + $_) for @open;
  open $_, '+<', '/dev/null' for *STDIN, *STDOUT, *STDERR;
}

# Dies if the process may not be read, as one that has made itself undumpable. A bad address reads as nothing.
sub memory_of {
  my ($pid, $address, $length) = @_;
  my $bytes = "\0" x $length;
  my ($here, $there) = (pack('P Q', $bytes, $length), pack 'Q Q', $address, $length);
  my $read = sys(process_vm_readv => 0 + $pid, $here, 1, $there, 1, 0);
  die "a program could not be read\n" if $read < 0 && $! == 1;
  return $read > 0 ? substr($bytes, 0, $read) : '';
}

sub can_read { eval { memory_of($_[0], 0, 1); 1 } && $! == 14 }

sub string_at {
  my ($pid, $address) = @_;
  my $text = '';
  for (my $length = 256; (my $more = memory_of($pid, $address + length $text, $length)) ne ''; $length *= 4) {
    my $end = index $more, "\0";
    return $text . substr $more, 0, $end if $end >= 0;
    $text .= $more;
  }
  return $text;
}

# The strings of an array that ends with a null pointer.
sub strings_at {
  my ($pid, $address) = @_;
  my @strings;
  while (my @pointers = unpack 'Q*', memory_of($pid, $address + 8 * @strings, 512)) {
    $_ ? push @strings, string_at($pid, $_) : return @strings for @pointers;
  }
  return @strings;
}

# The id of the process that a thread is in.
sub process_of {
  open my $status, '<', "/proc/$_[0]/status" or return $_[0];
  return 0 + (join('', <$status>) =~ /^Tgid:\s*(\d+)/m)[0];
}

# Writes to a process's standard error, which may be a socket, and so cannot be opened by its name.
sub tell_process {
  my ($thread, $text) = @_;
  my $process = sys(pidfd_open => process_of($thread), 0);
  my $stderr = sys(pidfd_getfd => $process, 2, 0);
  my ($poll, $at_once) = (pack('l s s', $stderr, 4, 0), pack 'x16');
  sys(write => $stderr, $text, length $text) if $stderr >= 0 && sys(ppoll => $poll, 1, $at_once, 0, 0) > 0;
  sys(close => $_) for $process, $stderr;
}

1;
