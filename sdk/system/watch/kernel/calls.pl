# Turns a held system call into effects, as shared/protocol/planning/effect.ts defines them.

my ($AT_FDCWD, $AT_SYMLINK_NOFOLLOW, $O_PATH, $RENAME_EXCHANGE) = (-100, 0x100, 010000000, 2);
my ($O_WRITING, $O_CREAT, $O_EXCL, $O_TRUNC) = (3, 0100, 0200, 01000);
my $MOST_LINKS = 40;

# The thread whose call is being read.
my $pid;
# Where a folder led in this second, if that is not reported. A package manager writes thousands of files to such folders.
my (%skipped_folders, $skipped_at);
my %MAKES_LINK = map { defined number_of($_) ? (number_of($_) => 1) : () } qw(rename renameat renameat2 symlink symlinkat);

my %READERS = (
  open => sub { opening(place($AT_FDCWD, $_[0]), $_[1]) },
  creat => sub { opening(place($AT_FDCWD, $_[0]), $O_CREAT | $O_TRUNC) },
  openat => sub { opening(place(@_[0, 1]), $_[2]) },
  openat2 => sub { opening(place(@_[0, 1]), unpack 'Q', memory_of($pid, $_[2], 8)) },
  truncate => sub { opening(place($AT_FDCWD, $_[0]), $O_TRUNC) },
  (map { $_ => sub { changing(remove => place($AT_FDCWD, $_[0])) } } qw(unlink rmdir)),
  unlinkat => sub { changing(remove => place(@_[0, 1])) },
  rename => sub { renaming(place($AT_FDCWD, $_[0]), place($AT_FDCWD, $_[1])) },
  renameat => sub { renaming(place(@_[0, 1]), place(@_[2, 3])) },
  renameat2 => sub { renaming(place(@_[0, 1]), place(@_[2, 3]), $_[4] & $RENAME_EXCHANGE) },
  (map { $_ => sub { creating(place($AT_FDCWD, $_[0])) } } qw(mkdir mknod)),
  (map { $_ => sub { creating(place(@_[0, 1])) } } qw(mkdirat mknodat)),
  (map { $_ => sub { creating(place($AT_FDCWD, $_[1])) } } qw(link symlink)),
  linkat => sub { creating(place(@_[2, 3])) },
  symlinkat => sub { creating(place(@_[1, 2])) },
  (map { $_ => sub { changing(attributes => place($AT_FDCWD, $_[0]), 1) } } qw(chmod chown utime utimes setxattr removexattr)),
  (map { $_ => sub { changing(attributes => place($AT_FDCWD, $_[0])) } } qw(lchown lsetxattr lremovexattr)),
  (map { $_ => sub { changing(attributes => place($_[0], 0), 1) } } qw(fchmod fchown fsetxattr fremovexattr)),
  (map { $_ => sub { changing(attributes => place(@_[0, 1]), 1) } } qw(fchmodat futimesat)),
  (map { $_ => sub { changing(attributes => place(@_[0, 1]), !($_[3] & $AT_SYMLINK_NOFOLLOW)) } } qw(fchmodat2 utimensat)),
  fchownat => sub { changing(attributes => place(@_[0, 1]), !($_[4] & $AT_SYMLINK_NOFOLLOW)) },
  execve => sub { running($AT_FDCWD, @_[0 .. 2]) },
  execveat => sub { running(@_[0 .. 3]) },
  connect => \&connecting,
  listen => sub { { does => 'listen' } },
  # Node makes a ring only to wait for events. Any other program may change files through it, unseen.
  io_uring_setup => sub { readlink("/proc/$pid/exe") =~ m{/node(?:js)?\z} ? () : die "a program used io_uring\n" },
);
my %BY_NUMBER = map { defined number_of($_) ? (number_of($_) => $READERS{$_}) : () } keys %READERS;

sub held_calls { sort keys %READERS }

# Dies with the reason if the call cannot be read.
sub effects_of {
  ($pid, my ($architecture, $number, @arguments)) = @_;
  is_native($architecture) or die "a 32-bit program ran\n";
  ($skipped_at, %skipped_folders) = time if $skipped_at != time;
  my @effects = $BY_NUMBER{$number}->(@arguments);
  %skipped_folders = () if $MAKES_LINK{$number};
  return @effects;
}

# A name by which this process reaches what the held one means.
sub place {
  my ($descriptor, $address) = (unpack('l', pack 'L', $_[0]), $_[1]);
  my $name = $address ? string_at($pid, $address) : '';
  $name =~ s{\A/dev/fd/}{/proc/self/fd/};
  return "/proc/$pid/root$name" if $name =~ m{\A/} && $name !~ m{\A/proc/(?:thread-)?self/};
  return $name =~ s{\A/proc/[^/]+}{/proc/$pid}r if $name =~ m{\A/};
  my $start = $descriptor == $AT_FDCWD ? "/proc/$pid/cwd" : "/proc/$pid/fd/$descriptor";
  return $name eq '' ? $start : "$start/$name";
}

# The path with no link above its last name, and what is there: 'folder', 'file', 'other' or ''.
# Nothing, if the call will fail for want of a folder, or the path is one that is not reported.
sub look {
  my ($place, $follow) = @_;
  for (1 .. $MOST_LINKS) {
    my ($folder, $name) = $place =~ m{\A(.*)/([^/]+)/*\z}s or return;
    my $path = $name eq '.' || $name eq '..' ? real_folder($place) : real_folder($folder, $name);
    return if !defined $path || is_skipped($path) && !($follow && -l $path && $path !~ m{\A/dev/});
    lstat $path or return ($path, '');
    return ($path, -d _ ? 'folder' : -f _ ? 'file' : 'other') unless $follow && -l _;
    my $target = readlink $path // return;
    # A descriptor's link may name a pipe, or a file that is gone.
    return if $path =~ m{\A/proc/} && $target =~ m{\A[^/]| \(deleted\)\z};
    $place = $target =~ m{\A/} ? "/proc/$pid/root$target" : "$folder/$target";
  }
  return;
}

sub real_folder {
  my ($folder, $name) = @_;
  my $known = defined $name && $skipped_folders{$folder};
  return "$known/$name" if $known && is_skipped("$known/$name");
  my $descriptor = sys(openat => $AT_FDCWD, "$folder/", $O_PATH);
  return undef if $descriptor < 0;
  my $real = readlink "/proc/self/fd/$descriptor";
  my $path = defined $name ? ($real eq '/' ? '' : $real) . "/$name" : $real;
  # In another mount namespace, that path may be another folder's.
  my $skipped = is_skipped($path);
  $skipped_folders{$folder} = $real if $skipped && $folder =~ m{\A/proc/\d+/root/};
  my $same = $skipped || identity($real) eq identity("/proc/self/fd/$descriptor");
  sys(close => $descriptor);
  die "a program saw other files than unregret does\n" unless $same || $real =~ / \(deleted\)\z/;
  return $same ? $path : undef;
}

sub identity { join ' ', (stat $_[0])[0, 1] }

sub opening {
  my ($place, $flags) = @_;
  return unless $flags & ($O_WRITING | $O_CREAT | $O_TRUNC);
  my $only_new = $flags & $O_CREAT && $flags & $O_EXCL;
  my ($path, $type) = look($place, !$only_new) or return;
  return $flags & $O_CREAT ? { does => 'create', path => $path } : () unless $type;
  return if $only_new || $type ne 'file' && !-b _;
  return { does => $flags & $O_TRUNC ? 'replace' : 'write', path => $path };
}

sub creating {
  my ($path, $type) = look($_[0]) or return;
  return $type ? () : { does => 'create', path => $path };
}

sub changing {
  my ($does, $place, $follow) = @_;
  my ($path, $type) = look($place, $follow);
  return $type ? { does => $does, path => $path } : ();
}

sub renaming {
  my ($from_place, $to_place, $exchange) = @_;
  lstat $from_place or return;
  my @whole = -d _ ? (recursive => \'true') : ();
  my ($from) = look($from_place);
  my ($to, $there) = look($to_place);
  my @target = !$there ? (does => 'create', @whole)
    : $there eq 'folder' || $exchange ? (does => 'move', recursive => \'true') : (does => 'replace');
  return (
    defined $from ? { does => 'move', path => $from, $exchange ? (recursive => \'true') : @whole } : (),
    defined $to ? { path => $to, @target } : (),
  );
}

sub running {
  my ($descriptor, $address, $argv, $envp) = @_;
  my $file = string_at($pid, $address);
  # A shell tries each folder of its PATH.
  return unless has_rule($file =~ s{.*/}{}sr) && -f place($descriptor, $address);
  my (undef, @arguments) = strings_at($pid, $argv);
  my %env = map { /\A([^=]+)=(.*)\z/s } strings_at($pid, $envp);
  return { does => 'run', argv => [$file, @arguments], cwd => readlink("/proc/$pid/cwd"), env => \%env };
}

sub connecting {
  my ($descriptor, $address, $length) = @_;
  my ($link, $attribute, $protocol) = ("/proc/$pid/fd/" . ($descriptor & 0xffffffff), 'system.sockprotoname', "\0" x 32);
  sys(getxattr => $link, $attribute, $protocol, 32);
  return if $protocol =~ /\AUDP/;
  my $bytes = memory_of($pid, $address, $length & 0xff);
  my ($family, $port) = unpack 'S n', $bytes;
  my $host = $family == 2 ? join('.', unpack 'x4 C4', $bytes)
    : $family == 10 ? sprintf('%x:%x:%x:%x:%x:%x:%x:%x', unpack 'x8 n8', $bytes) : undef;
  return { does => 'connect', address => { host => short_address($host), port => \$port } } if defined $host;
  return unless $family == 1;
  my $name = substr $bytes, 2;
  return { does => 'connect', address => { socket => $name =~ s/\A\0/@/r =~ s/\0+\z//r } } if $name =~ /\A\0/;
  $name =~ s/\0.*//s;
  $name = readlink("/proc/$pid/cwd") . "/$name" if $name !~ m{\A/};
  return -S $name && !is_own_socket($name) ? { does => 'connect', address => { socket => $name } } : ();
}

sub short_address {
  my ($high, $low) = $_[0] =~ /\A(?:0:){5}ffff:(\w+):(\w+)\z/;
  return join '.', unpack 'C4', pack 'n2', hex $high, hex $low if defined $high;
  return $_[0] =~ s/(?:\A|:)0(?::0)+(?::|\z)/::/r;
}

1;
