# Usage: perl shim.pl NODE CLI hook HARNESS
#
# Hands a hook's event to the resident process in a small part of the time that Node takes to start. Whenever that does
# not work, it gives its arguments to node.sh. They start the resident process or protect the call without it.
# The other side is protocol.ts. It loads no module, for each costs about as much as Perl itself.

my $BUILD = '@BUILD@';
my $SILENCE_SECONDS = 10;
my ($AF_UNIX, $SOCK_STREAM) = (1, 1);

binmode $_ for STDIN, STDOUT, STDERR;
my $event = do { local $/; <STDIN> } // '';
$SIG{PIPE} = sub { };

my ($status, $stdout, $stderr) = ask_resident() or exit run_arguments();
print STDOUT $stdout;
print STDERR $stderr;
exit $status;

sub ask_resident {
  my $path = socket_path() or return;
  socket my $socket, $AF_UNIX, $SOCK_STREAM, 0 or return;
  connect $socket, $^O eq 'linux' ? pack('S Z108', $AF_UNIX, $path) : pack('C C Z104', 106, $AF_UNIX, $path) or return;
  binmode $socket;

  my $env = join ',', map { json($_) . ':' . json($ENV{$_}) } keys %ENV;
  my $cwd = readlink('/proc/self/cwd') // $ENV{PWD} // '/';
  my $request = sprintf '{"build":"%s","shim":true,"request":{"type":"hook","harness":%s,"event":%s,"cwd":%s,"env":{%s}}}',
    $BUILD, json($ARGV[-1]), json($event), json($cwd), $env;

  my $listener = listener_on($path);
  my ($reply, $silent) = ('', 0);
  eval {
    local $SIG{ALRM} = sub { $silent = 1; die };
    for (my $sent = 0; $sent < length $request;) {
      alarm $SILENCE_SECONDS;
      $sent += syswrite($socket, $request, 1 << 16, $sent) // die;
    }
    shutdown $socket, 1;
    do { alarm $SILENCE_SECONDS } while sysread $socket, $reply, 1 << 16, length $reply;
  };
  alarm 0;
  # Kill a stuck resident process, which would delay every hook. Unread data means that this script stalled instead.
  vec(my $readable = '', fileno $socket, 1) = 1;
  kill 'KILL', $listener if $silent && !select($readable, undef, undef, 0) && $listener && $listener == listener_on($path);
  $reply =~ /\A *(\d+) (\d+) (\d+)\n(.*)\z/s && length $4 == $2 + $3 or return;
  return ($1, substr($4, 0, $2), substr($4, $2));
}

# A wrong guess at unregret's folder is harmless: a resident process refuses hooks of any other folder.
sub socket_path {
  my $state = $ENV{XDG_STATE_HOME} =~ m{\A/} ? $ENV{XDG_STATE_HOME} : "$ENV{HOME}/.local/state";
  my $view = join '-', (map { readlink("/proc/self/ns/$_") =~ /(\d+)/ } qw(mnt net)), $>;
  my $path = readlink(($ENV{UNREGRET_HOME} || "$state/unregret") . "/resident-$view.link") or return;
  # Check the owner: the link may point to a removed folder in /tmp, which anyone could have made again.
  return lstat($path =~ s{/[^/]*\z}{}r) && -d _ && -o _ && lstat $path && -o _ && $path;
}

sub listener_on {
  my ($pid, $namespace) = readlink($_[0] =~ s/\.sock\z/.pid/r) =~ /\A(\d+) (.*)/;
  return $pid > 1 && $namespace eq readlink('/proc/self/ns/pid') && $pid;
}

sub json {
  return '"' . ($_[0] =~ s/(["\\\x00-\x1f])/sprintf '\u%04x', ord $1/ger) . '"';
}

sub run_arguments {
  open my $child, '|-', '/bin/sh', $0 =~ s/shim\.pl\z/node.sh/r, @ARGV or print STDERR "unregret: $!\n" and return 1;
  binmode $child;
  print $child $event;
  close $child;
  return $? & 127 ? 1 : $? >> 8;
}
