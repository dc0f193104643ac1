# Answers the filter's held calls until the last watched process has ended. A call with an effect waits for unregret's
# answer, and every call goes on if unregret is gone or silent.

my ($RECEIVE, $ANSWER, $SET_FLAGS, $SYNC_WAKE_UP) = (0xc0502100, 0xc0182101, 0x40082104, 1);
my ($POLLIN, $POLLOUT, $POLLHUP, $WNOHANG, $EPERM) = (1, 4, 16, 1, 1);
my $SILENCE_SECONDS = 10;
my $MOST_UNSENT_BYTES = 1 << 20;

my ($listener, $heard);
# By the id of a message: the held call that waits for its answer.
my %waiting;
my $messages = 0;
my %told;

# `$stand_in` is set if the watched process is a child of this one. It gets that one's exit status.
sub supervise {
  ($listener, my ($watched, $stand_in)) = @_;
  if ($listener) {
    sys(ioctl => $listener, $SET_FLAGS, $SYNC_WAKE_UP);
    send_message({ kernel => 'began' });
  }
  my $is_parent = defined $stand_in;
  my $exit = $is_parent ? sys(pidfd_open => 0 + $watched, 0) : -1;
  while ($listener || $stand_in) {
    flush_messages();
    my $busy = %waiting || unsent_bytes();
    $heard = time unless $busy;
    my ($held, $answered, undef, $abandoned) = poll(
      $busy || $is_parent,
      $listener || -1, $POLLIN,
      server() ? fileno server() : -1, unsent_bytes() ? $POLLIN | $POLLOUT : $POLLIN,
      $stand_in ? ($exit, $POLLIN, fileno $stand_in, $POLLIN) : (),
    );
    kill 'KILL', $watched if $abandoned;
    while ($is_parent && (my $child = waitpid -1, $WNOHANG) > 0) {
      next unless $stand_in && $child == $watched;
      syswrite $stand_in, pack 'l', $?;
      undef $stand_in;
    }
    hold() if $held & $POLLIN;
    if ($held & $POLLHUP) {
      send_message({ kernel => 'ended' });
      undef $listener;
    }
    hear($answered) if $answered;
    give_up() if server() && $busy && time - $heard > $SILENCE_SECONDS;
    answer(delete $waiting{$_}) for server() ? () : keys %waiting;
  }
  flush_messages() while unsent_bytes() && (poll(1, fileno server(), $POLLOUT))[0];
}

# The events of each pair of a descriptor and events. With `$briefly`, it waits for a second at most.
sub poll {
  my $timeout = shift() ? pack('q q', 1, 0) : 0;
  my $set = pack '(l s x2)*', @_;
  sys(ppoll => $set, @_ / 2, $timeout, 0, 0);
  return unpack '(x6 s)*', $set;
}

sub hold {
  my $notice = "\0" x 80;
  # The thread may have been killed or interrupted meanwhile.
  return if sys(ioctl => $listener, $RECEIVE, $notice) < 0;
  my ($id, $thread, $number, $architecture, @arguments) = unpack 'a8 L x4 l L x8 Q6', $notice;
  my $call = { id => $id, thread => $thread, open => 0 };
  my @effects = server() ? eval { effects_of($thread, $architecture, $number, @arguments) } : ();
  send_message({ unseen => $@ =~ s/\n\z//r }) if server() && $@ && !$told{$@}++;
  for my $effect (@effects) {
    # Something new needs no backup. It waits only if unregret has fallen far behind.
    my $waits = $effect->{does} !~ /\A(?:create|listen)\z/ || unsent_bytes() > $MOST_UNSENT_BYTES;
    my $message = ++$messages;
    ($waiting{$message} = $call)->{open}++ if $waits;
    send_message({ effect => $effect, thread => \$thread, $waits ? (id => \$message) : () });
  }
  answer($call) unless $call->{open};
}

sub hear {
  $heard = time;
  return if $_[0] == $POLLOUT;
  for my $message (receive_messages()) {
    # This reply follows every effect so far, and `ended` if the last process was gone when unregret asked.
    send_message({ synced => \'true' }) if $message->{sync};
    my $call = delete $waiting{ $message->{id} } or next;
    $call->{refusal} //= $message->{refuse};
    answer($call) if --$call->{open} == 0;
  }
}

sub answer {
  my ($id, $thread, $refusal) = @{ $_[0] }{qw(id thread refusal)};
  tell_process($thread, "$refusal\n") if defined $refusal;
  my $response = pack 'a8 x8 l L', $id, defined $refusal ? (-$EPERM, 0) : (0, 1);
  sys(ioctl => $listener, $ANSWER, $response) if $listener;
}

1;
