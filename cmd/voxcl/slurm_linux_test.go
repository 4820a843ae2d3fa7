package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

const slurmConf = `ClusterName=test
SlurmctldHost=%[1]s(127.0.0.1)
SlurmctldPort=%[3]d
SlurmdPort=%[4]d
SlurmUser=%[5]s
SlurmdUser=%[5]s
AuthType=auth/munge
AuthInfo=socket=%[2]s/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation=%[2]s/state
SlurmdSpoolDir=%[2]s/spool
SlurmctldPidFile=%[2]s/slurmctld.pid
SlurmdPidFile=%[2]s/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=%[1]s NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 State=UNKNOWN
PartitionName=all Nodes=node Default=YES State=UP
`

// startSlurm runs a cluster of one node, which listens on loopback alone, until
// the test ends. Slurm's commands then find it through the environment.
func startSlurm(t *testing.T) {
	for _, entry := range os.Environ() { // keep away from a real cluster
		if name, _, _ := strings.Cut(entry, "="); regexp.MustCompile(`^S(LURM|BATCH|QUEUE|CANCEL|CONTROL|INFO)_`).MatchString(name) {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		if _, err := exec.LookPath(program); err != nil {
			optest.Missing(t, program)
		}
	}
	host, wrapper := loopbackHost(t)
	folder, err := os.MkdirTemp("", "slurm") // short enough for a socket's path
	stacktest.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	account, err := user.Current()
	stacktest.Must(t, err)
	ports := freePorts(t, 2)
	for name, text := range map[string]string{
		"slurm.conf": fmt.Sprintf(slurmConf, host, folder, ports[0], ports[1], account.Username),
		"munge.key":  rand.Text() + rand.Text(),
	} {
		stacktest.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	for _, name := range []string{"state", "spool"} {
		stacktest.Must(t, os.Mkdir(filepath.Join(folder, name), 0o700))
	}
	t.Setenv("SLURM_CONF", filepath.Join(folder, "slurm.conf"))
	start := func(words ...string) { startDaemon(t, folder, words[0], slices.Concat(wrapper, words)) }
	start("munged", "--foreground", "--force", "--socket="+folder+"/munge.socket", "--key-file="+folder+"/munge.key",
		"--pid-file="+folder+"/munge.pid", "--seed-file="+folder+"/munge.seed")
	await(t, "munged", func() bool { _, err := os.Stat(folder + "/munge.socket"); return err == nil })
	start("slurmctld", "-D")
	await(t, "slurmctld", func() bool { return listeners(t, ports[0]) != nil })
	start("slurmd", "-D", "-N", "node")
	await(t, "the node", func() bool { return slurm(t, "sinfo", "-h", "-o", "%t") == "idle" })
	for _, port := range ports {
		if addresses := listeners(t, port); len(addresses) != 1 || !strings.HasSuffix(addresses[0], "7F") {
			t.Fatalf("port %d is open on %q, not on loopback alone", port, addresses)
		}
	}
	t.Cleanup(func() {
		_ = exec.Command("scancel", "--signal=KILL", "--full", "--partition=all").Run() // there are none unless the test failed
	})
}

// loopbackHost returns a name for this machine that means loopback, since the
// daemons listen on their host's address, and a command that gives them that name.
func loopbackHost(t *testing.T) (name string, wrapper []string) {
	name, _ = os.Hostname()
	hosts, _ := os.ReadFile("/etc/hosts")
	var addresses []string
	for line := range strings.Lines(string(hosts)) {
		if fields := strings.Fields(line); slices.Contains(fields, name) && net.ParseIP(fields[0]).To4() != nil {
			addresses = append(addresses, fields[0])
		}
	}
	if slices.Equal(addresses, []string{"127.0.0.1"}) && !strings.Contains(name, ".") {
		return name, nil
	}
	wrapper = []string{"unshare", "--uts", "sh", "-c", `hostname localhost && exec "$@"`, "sh"}
	if exec.Command(wrapper[0], append(wrapper[1:], "true")...).Run() != nil {
		optest.Missing(t, "a host name that /etc/hosts maps to 127.0.0.1, or the right to run unshare --uts")
	}
	return "localhost", wrapper
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		stacktest.Must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// listeners returns the addresses that listen on a port, in the kernel's
// hexadecimal, lowest byte first.
func listeners(t *testing.T, port int) (addresses []string) {
	table, err := os.ReadFile("/proc/net/tcp")
	stacktest.Must(t, err)
	for _, match := range regexp.MustCompile(fmt.Sprintf(`: (\w+):%04X \S+ 0A `, port)).FindAllSubmatch(table, -1) {
		addresses = append(addresses, string(match[1]))
	}
	return addresses
}

func startDaemon(t *testing.T, folder, name string, words []string) {
	log, err := os.Create(filepath.Join(folder, name+".log"))
	stacktest.Must(t, err)
	defer log.Close()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Dir = log, log, folder
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stacktest.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", name, text)
		}
	})
}

func await(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for start := time.Now(); !ready(); time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func slurm(t *testing.T, program string, args ...string) string {
	t.Helper()
	return strings.TrimSpace(string(stacktest.Run(t, program, args...)))
}

// slurmJobs are the two jobs of a submission.
type slurmJobs struct{ array, last, logs string }

// submitBlur queues four tasks. It runs a process, since that names itself in the jobs.
func submitBlur(t *testing.T, args ...string) slurmJobs {
	logs := t.TempDir()
	numbers := strings.Fields(slurm(t, "voxcl", append([]string{"submit", "--tasks=4", "--cpus=1", "--time=5", "--logs", logs}, blurArgs(args...)...)...))
	return slurmJobs{numbers[0], numbers[1], logs}
}

// expect waits for the last job to end in the given state, and returns its log.
func (j slurmJobs) expect(t *testing.T, want string) string {
	t.Helper()
	state := ""
	await(t, "job "+j.last, func() bool {
		state = slurm(t, "squeue", "-h", "--states=all", "-j", j.last, "-o", "%T")
		return state == "COMPLETED" || state == "FAILED"
	})
	log, _ := os.ReadFile(filepath.Join(j.logs, "voxcl-"+j.last+".log"))
	if state != want {
		t.Fatalf("the last job is %s, not %s:\n%s", state, want, log)
	}
	return string(log)
}

func TestSlurm(t *testing.T) {
	if testing.Short() {
		t.Skip("Slurm takes a while")
	}
	startSlurm(t)
	t.Setenv("VOXCL_LOCK_DIR", t.TempDir())
	names := []string{"a.tif", "b's.tif", "c d.tif", "e.zarr", "f.tif", "g.tif"}
	raw, want := noiseFolder(t, volume.Shape{Z: 5, Y: 30, X: 40}, names...)
	large, wantLarge := noiseFolder(t, volume.Shape{Z: 256, Y: 96, X: 128}, "large.zarr")
	out, outLarge, outKilled := t.TempDir(), t.TempDir(), t.TempDir()

	report := filepath.Join(t.TempDir(), "report.json")
	folderJobs := submitBlur(t, "--report", report, raw, "-o", out)
	volumeJobs := submitBlur(t, filepath.Join(large, "large.zarr"), "-o", filepath.Join(outLarge, "large.zarr"))
	folderJobs.expect(t, "COMPLETED")
	if outputs, leftovers := expectWhole(t, out, want); outputs != len(names) || leftovers > 0 || len(readReport(t, report).Files) != len(names) {
		t.Errorf("the array over a folder leaves %q", stacktest.Names(t, out))
	}
	volumeJobs.expect(t, "COMPLETED")
	if outputs, leftovers := expectWhole(t, outLarge, wantLarge); outputs != 1 || leftovers > 0 {
		t.Errorf("the array over a volume leaves %q", stacktest.Names(t, outLarge))
	}

	// Holding the device keeps the tasks running until one has been killed.
	held, err := compute.Lease(t.Context(), "go", nil)
	stacktest.Must(t, err)
	defer held[0].Close()
	args := []string{"--exclusive", filepath.Join(large, "large.zarr"), "-o", filepath.Join(outKilled, "large.zarr")}
	jobs := submitBlur(t, args...)
	await(t, "task 2 to start", func() bool {
		log, _ := os.ReadFile(filepath.Join(jobs.logs, "voxcl-"+jobs.array+"_2.log"))
		return strings.Contains(string(log), "waiting")
	})
	slurm(t, "scancel", "--signal=KILL", "--full", jobs.array+"_2")
	await(t, "task 2 to die", func() bool { return slurm(t, "squeue", "-h", "-j", jobs.array+"_2") == "" })
	held[0].Close()
	if log := jobs.expect(t, "FAILED"); !strings.Contains(log, "shards [2] of 4") {
		t.Errorf("the last job does not name the killed task:\n%s", log)
	}
	if outputs, _ := expectWhole(t, outKilled, wantLarge); outputs != 0 {
		t.Error("an incomplete output has a name")
	}
	submitBlur(t, args...).expect(t, "COMPLETED")
	if outputs, leftovers := expectWhole(t, outKilled, wantLarge); outputs != 1 || leftovers > 0 {
		t.Errorf("submitting again leaves %q", stacktest.Names(t, outKilled))
	}
}
