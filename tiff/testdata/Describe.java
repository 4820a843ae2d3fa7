import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;

/** Prints what ImageJ makes of each file, as a line of JSON. */
public class Describe {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            int[] shape = {image.getNFrames(), image.getNChannels(), image.getNSlices(), image.getHeight(), image.getWidth()};
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            String[] names = new String[shape[1]];
            for (int t = 1; t <= shape[0]; t++) {
                for (int c = 1; c <= shape[1]; c++) {
                    for (int z = 1; z <= shape[2]; z++) {
                        int index = image.getStackIndex(c, z, t);
                        digest.update(bytes(image.getStack().getPixels(index)));
                        names[c - 1] = encode(image.getStack().getSliceLabel(index));
                    }
                }
            }
            Calibration cal = image.getCalibration();
            boolean micrometres = cal.getUnit().equals("\u00B5m") || cal.getUnit().equals("micron");
            double[] spacing = micrometres ? new double[] {cal.pixelDepth, cal.pixelHeight, cal.pixelWidth} : new double[3];
            System.out.printf(
                    "{\"shape\": %s, \"dtype\": \"%s\", \"spacing_um\": %s, \"frame_interval_s\": %s,"
                            + " \"hash\": \"%s\", \"names\": %s, \"provenance\": %s}%n",
                    Arrays.toString(shape), (image.getBitDepth() == 32 ? "float" : "uint") + image.getBitDepth(),
                    Arrays.toString(spacing), cal.getTimeUnit().equals("sec") ? cal.frameInterval : 0,
                    HexFormat.of().formatHex(digest.digest()), Arrays.toString(names), encode(image.getInfoProperty()));
        }
        System.exit(0);
    }

    static String encode(String text) {
        return '"' + Base64.getEncoder().encodeToString((text == null ? "" : text).getBytes(StandardCharsets.UTF_8)) + '"';
    }

    static byte[] bytes(Object pixels) {
        if (pixels instanceof short[] values) {
            ByteBuffer buffer = ByteBuffer.allocate(2 * values.length).order(ByteOrder.nativeOrder());
            buffer.asShortBuffer().put(values);
            return buffer.array();
        }
        if (pixels instanceof float[] values) {
            ByteBuffer buffer = ByteBuffer.allocate(4 * values.length).order(ByteOrder.nativeOrder());
            buffer.asFloatBuffer().put(values);
            return buffer.array();
        }
        return (byte[]) pixels;
    }
}
