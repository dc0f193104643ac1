# The connection to unregret, whose side is sdk/core/watch/server.ts. Nothing here waits for it.

my ($AF_UNIX, $SOCK_STREAM, $SOCK_NONBLOCK, $EAGAIN) = (1, 1, 04000, 11);
my %ESCAPES = (b => "\b", f => "\f", n => "\n", r => "\r", t => "\t");

my ($socket, $unsent, $unread) = (undef, '', '');
my (%skip, %programs, $own_socket);

sub connect_server {
  my $folder = $ENV{UNREGRET_WATCH};
  open my $file, '<', "$folder/setup.json" or return;
  my $setup = from_json(do { local $/; <$file> });
  %skip = %{ $setup->{skip} };
  %programs = map { $_ => 1 } @{ $setup->{programs} };
  $own_socket = $setup->{socket};
  socket $socket, $AF_UNIX, $SOCK_STREAM | $SOCK_NONBLOCK, 0 or return;
  connect $socket, pack 'S Z108', $AF_UNIX, $own_socket or return;
  send_message({ watch => $folder, pid => \$$ });
  return 1;
}

sub server { $socket }

# The probes report on the same socket.
sub is_own_socket { $_[0] eq $own_socket }

sub unsent_bytes { length $unsent }

# Lets the call go on unwatched. The file tells its other processes not to wait either.
sub give_up {
  open my $off, '>', "$ENV{UNREGRET_WATCH}/off";
  ($socket, $unsent) = (undef, '');
}

sub send_message { $unsent .= to_json($_[0]) . "\n" if $socket }

sub flush_messages {
  return if $unsent eq '';
  my $sent = syswrite $socket, $unsent;
  defined $sent ? substr($unsent, 0, $sent, '') : $! == $EAGAIN || give_up();
}

sub receive_messages {
  my $length = sysread $socket, $unread, 1 << 16, length $unread;
  give_up() if defined $length ? $length == 0 : $! != $EAGAIN;
  my @messages = map { from_json($_) } grep { $_ ne '' } split /\n/, substr $unread, 0, 1 + rindex($unread, "\n"), '';
  for (grep { $_->{skip} } @messages) {
    %skip = () if $_->{reset};
    @skip{ keys %{ $_->{skip} } } = values %{ $_->{skip} };
  }
  return @messages;
}

# The longest prefix decides.
sub is_skipped {
  my ($path) = @_;
  for (my $end = length $path; $end > 0; $end = rindex $path, '/', $end - 1) {
    my $skipped = $skip{ substr $path, 0, $end };
    return $skipped if defined $skipped;
  }
  return 0;
}

sub has_rule { $programs{ $_[0] } || $programs{ $_[0] =~ s/[\d.]+\z//r } }

# Strings are bytes. A reference to a scalar is written as it is: a number, or `true`.
sub to_json {
  my ($value) = @_;
  return '{' . join(',', map { to_json($_) . ':' . to_json($value->{$_}) } keys %$value) . '}' if ref $value eq 'HASH';
  return '[' . join(',', map { to_json($_) } @$value) . ']' if ref $value eq 'ARRAY';
  return $$value if ref $value;
  return '"' . ($value =~ s/(["\\\x00-\x1f])/sprintf '\u%04x', ord $1/ger) . '"';
}

sub from_json {
  my @open = ([]);
  for ($_[0] =~ /("(?:[^"\\]++|\\.)*+"|[][{}]|\w+)/g) {
    if (/\A[[{]/) { push @open, []; next }
    my $value = $_ eq ']' ? pop @open : $_ eq '}' ? { @{ pop @open } } : /\A"(.*)"\z/s ? unescape($1) : $_ eq 'false' ? 0 : $_;
    push @{ $open[-1] }, $value;
  }
  return $open[0][0];
}

# JSON.stringify writes \u only for a control character, or for the lone surrogate that stands for a raw byte.
sub unescape { $_[0] =~ s/\\(?:u..(..)|(.))/defined $1 ? chr hex $1 : $ESCAPES{$2} \/\/ $2/ger }

1;
