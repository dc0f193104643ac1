# Usage: perl -t -C0 launch.pl beside|above PROGRAM NAME ARGUMENT...
#
# Runs PROGRAM, with NAME as its argv[0], under a seccomp filter that holds each system call that may destroy something
# until a supervisor lets it go on. If any step of that fails, PROGRAM runs unwatched.
#
#   beside  PROGRAM takes over this process, so its id, parent, signals and terminal are what they would have been.
#   above   For Yama, which lets only an ancestor read a process. The supervisor is PROGRAM's parent, and this process
#           stands in for PROGRAM: it passes signals down and the exit status up.
#
# These files load no module, for each costs about as much as Perl itself.

my ($place, $program, @argv) = @ARGV;
# The option -t makes Perl ignore PERL5OPT and PERL5LIB, which PROGRAM keeps. Its warnings are of no use.
$SIG{__WARN__} = sub { };
delete $ENV{PERL_BADLANG} if $ENV{PERL_BADLANG} eq '';

my ($AF_UNIX, $SOCK_STREAM, $PR_SET_CHILD_SUBREAPER) = (1, 1, 36);
my $folder = $0 =~ s{/[^/]*\z}{}r;
eval { require "$folder/$_.pl" for qw(system calls server supervise); 1 } or run();
socketpair my $ours, my $theirs, $AF_UNIX, $SOCK_STREAM, 0 or run();
$place eq 'above' ? watch_from_above() : watch_from_beside();

sub watch_from_beside {
  my $watched = $$;
  my $middle = fork // run();
  if ($middle == 0) {
    # A second fork, so that PROGRAM has no child that it did not start.
    become_supervisor($watched) if (fork // 1) == 0;
    exit;
  }
  waitpid $middle, 0;
  run_filtered();
}

sub watch_from_above {
  socketpair my $up, my $down, $AF_UNIX, $SOCK_STREAM, 0 or run();
  if ((fork // run()) == 0) {
    close $up;
    sys(prctl => $PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    my $watched = fork // exit;
    run_filtered() if $watched == 0;
    syswrite $down, pack 'l', $watched;
    become_supervisor($watched, $down);
  }
  close $_ for $ours, $theirs, $down;
  my $watched = read_number($up) // run();
  # A terminal sends its signals to the whole group, and so to PROGRAM already.
  my $has_terminal = open my $terminal, '<', '/dev/tty';
  for my $name (qw(HUP INT QUIT TERM USR1 USR2 ALRM)) {
    $SIG{$name} = sub { kill $name, $watched unless $has_terminal && $name =~ /INT|QUIT/ };
  }
  my $status = read_number($up) // 9;
  exit $status >> 8 unless $status & 127;
  $_ = 'DEFAULT' for @SIG{qw(HUP INT QUIT TERM USR1 USR2 ALRM FPE)};
  kill $status & 127, $$;
  exit 128 + ($status & 127);
}

sub read_number {
  my ($length, $bytes);
  do { $length = sysread $_[0], $bytes, 4 } until defined $length;
  return $length ? unpack('l', $bytes) : undef;
}

# Installs the filter only once the supervisor is ready, since without one every held call would fail.
sub run_filtered {
  close $theirs;
  my $listener = read_number($ours) && install_filter(held_calls());
  if ($listener) {
    send_descriptor($ours, $listener);
    sys(close => $listener);
    $ENV{UNREGRET_WATCH_KERNEL} = 1;
  }
  run();
}

sub become_supervisor {
  my ($watched, $stand_in) = @_;
  close $ours;
  # A call ends when its output closes, and may be killed by its group, its session or its name.
  sys('setsid');
  $0 = 'unregret-watch';
  $_ = 'IGNORE' for @SIG{qw(HUP INT QUIT TERM PIPE)};
  chdir '/';
  close_all_but($theirs, $stand_in // ());
  my $ready = can_read($watched) && connect_server();
  syswrite $theirs, pack 'l', $ready ? 1 : 0;
  supervise($ready && receive_descriptor($theirs), $watched, $stand_in);
  exit;
}

sub run {
  exec { $program } @argv;
  my $missing = $! == 2;
  print STDERR "$program: ", $missing ? 'command not found' : $!, "\n";
  exit($missing ? 127 : 126);
}
