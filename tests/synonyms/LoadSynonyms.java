import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.analysis.synonym.SynonymGraphFilter;
import org.apache.lucene.analysis.synonym.SynonymMap;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

/** Arguments: a query, then files. Prints its expanded tokens for each file and analyzer. */
public class LoadSynonyms {
    public static void main(String[] arguments) throws Exception {
        for (String file : List.of(arguments).subList(1, arguments.length)) {
            for (Analyzer analyzer : List.of(new StandardAnalyzer(), new EnglishAnalyzer())) {
                SolrSynonymParser parser = new SolrSynonymParser(true, true, analyzer);
                try {
                    parser.parse(Files.newBufferedReader(Path.of(file)));
                    System.out.println(expandQuery(arguments[0], analyzer, parser.build()));
                } catch (ParseException error) {
                    System.out.println("REFUSED " + error.getCause().getMessage());
                }
            }
        }
    }

    static String expandQuery(String query, Analyzer analyzer, SynonymMap map) throws Exception {
        List<String> tokens = new ArrayList<>();
        try (TokenStream stream = new SynonymGraphFilter(analyzer.tokenStream("", query), map, false)) {
            CharTermAttribute term = stream.addAttribute(CharTermAttribute.class);
            stream.reset();
            while (stream.incrementToken()) {
                tokens.add(term.toString());
            }
        }
        return String.join(" ", tokens);
    }
}
